import BenchDriver
import Foundation

exit(Command.main(Array(CommandLine.arguments.dropFirst())))
