// Package input reads the templates and parameters that a command line names.
package input

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/cli/console"
)

// Parameters is the value of a repeatable KEY=VALUE flag. Unlike pflag's own map, it leaves commas in a value alone.
type Parameters map[string]string

// ParameterFlag declares --parameter.
func ParameterFlag(flags *pflag.FlagSet) Parameters {
	given := Parameters{}
	flags.VarP(given, "parameter", "p", "set a parameter, as `KEY=VALUE`, in each template that declares it; repeatable")
	return given
}

func (p Parameters) String() string { return "" }

// Type names the value in the help.
func (p Parameters) Type() string { return "KEY=VALUE" }

// Set takes one KEY=VALUE.
func (p Parameters) Set(text string) error {
	key, value, ok := strings.Cut(text, "=")
	if !ok || key == "" || key == "ParameterKey" && strings.Contains(value, "ParameterValue=") {
		return errors.New("write it as KEY=VALUE")
	}
	if _, repeated := p[key]; repeated {
		return fmt.Errorf("%s is given twice", key)
	}
	p[key] = value
	return nil
}

// WithoutValue words the error of a KEY=VALUE flag anew. pflag's quotes the argument, which may be a secret.
func WithoutValue(_ *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if _, ours := invalid.GetFlag().Value.(Parameters); ours {
			return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
		}
	}
	return err
}

// CheckDeclared refuses a parameter that no template has: the run would silently use a default in its place.
func (p Parameters) CheckDeclared(templates []*template.Template) error {
	for _, key := range slices.Sorted(maps.Keys(p)) {
		if !slices.ContainsFunc(templates, func(t *template.Template) bool { return t.HasParameter(key) }) {
			return console.Usagef("no template has a parameter %q", key)
		}
	}
	return nil
}

// SomeTemplate checks the arguments of a command that takes templates.
func SomeTemplate(_ *cobra.Command, files []string) error {
	if len(files) == 0 {
		return errors.New("name at least one template")
	}
	// The AWS CLI takes several parameters after one flag. As a file's name, the value would be printed.
	for _, file := range files {
		if key, _, is := strings.Cut(file, "="); is && !strings.ContainsAny(key, `./\`) {
			if _, err := os.Stat(file); err != nil {
				return fmt.Errorf("%s=... is not a file: give each KEY=VALUE a flag of its own, such as -p", key)
			}
		}
	}
	return nil
}
