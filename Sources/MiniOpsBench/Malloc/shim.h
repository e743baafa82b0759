// Swift's Glibc module leaves out the allocator's statistics.
#ifdef __linux__
#include <malloc.h>
#endif
