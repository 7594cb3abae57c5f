package ecscap

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/sim/template"
)

// parameters is the value of a repeatable KEY=VALUE flag. Unlike pflag's own map, it leaves commas in a value alone.
type parameters map[string]string

func parameterFlag(flags *pflag.FlagSet) parameters {
	given := parameters{}
	flags.VarP(given, "parameter", "p", "set a parameter, as `KEY=VALUE`, in each template that declares it; repeatable")
	return given
}

func (p parameters) String() string { return "" }
func (p parameters) Type() string   { return "KEY=VALUE" }

func (p parameters) Set(text string) error {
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

// declaredBy returns the parameters that a template has.
func (p parameters) declaredBy(t *template.Template) parameters {
	own := maps.Clone(p)
	maps.DeleteFunc(own, func(key, _ string) bool { return !t.HasParameter(key) })
	return own
}

// checkDeclared refuses a parameter that no template has: the run would silently use a default in its place.
func (p parameters) checkDeclared(templates []*template.Template) error {
	for _, key := range slices.Sorted(maps.Keys(p)) {
		if !slices.ContainsFunc(templates, func(t *template.Template) bool { return t.HasParameter(key) }) {
			return usagef("no template has a parameter %q", key)
		}
	}
	return nil
}

// load reads a template, and gives whatever prevents that as problems of the file.
func load(path string) (*template.Template, template.Problems) {
	t, err := template.Load(path)
	if err != nil {
		return nil, asProblems(path, err)
	}
	return t, nil
}

func asProblems(file string, err error) template.Problems {
	var problems template.Problems
	if errors.As(err, &problems) {
		return problems
	}
	if unreadable := new(fs.PathError); errors.As(err, &unreadable) {
		err = unreadable.Err
	}
	return template.Problems{{File: file, Cause: err.Error()}}
}

// check returns what is wrong with a template before any deployment.
func check(t *template.Template, given parameters) template.Problems {
	return t.Validate(handlers.Check, given.declaredBy(t))
}
