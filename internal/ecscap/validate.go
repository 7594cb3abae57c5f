package ecscap

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/sim/template"
)

var validateCommand = command{
	name: "validate", operands: "FILE...",
	summary: "Check templates, without an AWS account",
	details: `Checks the structure and references of each YAML or JSON template, and every property of this
project's types. A problem is printed as FILE:LINE: PATH: CAUSE. The properties of other types are
left to cfn-lint.`,
	define: func(flags *pflag.FlagSet) action {
		given := parameterFlag(flags)
		return func(_ context.Context, c console, files []string) error { return validate(c.out, files, given) }
	},
}

func validate(w io.Writer, files []string, given parameters) error {
	if len(files) == 0 {
		return usagef("name at least one template")
	}
	var loaded []*template.Template
	found, faulty := 0, 0
	for _, file := range files {
		t, problems := load(file)
		if t != nil {
			loaded = append(loaded, t)
			problems = check(t, given)
		}
		if len(problems) == 0 {
			printValid(w, t)
			continue
		}
		fmt.Fprintln(w, problems.Error())
		found, faulty = found+len(problems), faulty+1
	}
	if faulty > 0 {
		return fmt.Errorf("%s in %s", count(found, "problem"), count(faulty, "file"))
	}
	return given.checkDeclared(loaded)
}

func printValid(w io.Writer, t *template.Template) {
	ours := 0
	for _, r := range t.Resources {
		if _, ok := template.SchemaOf(r.Type); ok {
			ours++
		}
	}
	fmt.Fprintf(w, "%s: valid (%s, %d of this project's types)\n", t.File, count(len(t.Resources), "resource"), ours)
	for _, note := range t.Notes {
		fmt.Fprintf(w, "%s: note: %s\n", t.File, note)
	}
}
