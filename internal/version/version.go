// Package version says which build of the project is running.
package version

// Version is set by the linker in `make build` and `make dist`, and is "dev" in any other build.
var Version = "dev"
