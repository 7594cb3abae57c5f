package console

import "fmt"

// UsageError is a mistake in the command line, as opposed to one in what it names.
type UsageError struct{ error }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }
