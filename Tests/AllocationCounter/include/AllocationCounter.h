// Counts each thread's calls of the allocator, by standing in front of glibc's.

/// How many blocks the calling thread has allocated, or -1 where that cannot be counted: without
/// glibc, or under a sanitizer, which replaces the allocator itself.
long allocations_on_this_thread(void);
