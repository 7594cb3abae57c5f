package ecscap

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/template"
)

// longestRun bounds --run-for, whose cost is one run of the steward for each simulated minute.
const longestRun = 31 * 24 * time.Hour

var tryCommand = command{
	name: "try", operands: "FILE...",
	summary: "Create, update and delete a stack in a simulated account",
	details: `Creates a stack from the first template, updates it to each further one, and deletes it. It prints
a timeline in simulated time, and stops at the first operation that fails. A stack is named after
its first file.

Examples:
  ecscap try old.yml new.yml
  ecscap try hosts.yml --then InstanceType=m7i.large
  ecscap try gpu-pool.yml --with cluster.yml`,
	define: func(flags *pflag.FlagSet) action {
		o := tryOptions{given: parameterFlag(flags), then: parameters{}, values: parameters{}}
		flags.Var(o.then, "then", "update once more, with the parameter `KEY=VALUE` changed; repeatable")
		flags.StringArrayVar(&o.with, "with", nil, "create `FILE` first as another stack, and delete it last; repeatable")
		flags.Var(o.values, "value", "give an export, SSM parameter or secret a value, as `NAME=VALUE`; repeatable")
		flags.StringVar(&o.stackName, "stack-name", "", "give the stack this `NAME`")
		flags.DurationVar(&o.runFor, "run-for", 0, "let schedules and the steward work for `DURATION`, such as 24h, before the delete")
		flags.BoolVar(&o.custom, "custom", false, "run this project's registry types as Custom:: resources")
		flags.Uint64Var(&o.seed, "seed", 0, "decide stale reads and the order of listings by the number `N`")
		flags.BoolVarP(&o.verbose, "verbose", "v", false, "print every event")
		return func(_ context.Context, c console, files []string) error { return o.try(c.out, files) }
	},
}

type tryOptions struct {
	given, then, values parameters
	with                []string
	stackName           string
	runFor              time.Duration
	seed                uint64
	custom, verbose     bool
}

// deployment is one create or update.
type deployment struct {
	stack string
	// source says where the input comes from, for the heading.
	source string
	input  stack.Input
}

var (
	stackNameForm  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,127}$`)
	reservedPrefix = regexp.MustCompile(`(?i)^(aws|ecs|fargate)`)
	notInName      = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

func (o *tryOptions) try(w io.Writer, files []string) error {
	switch {
	case len(files) == 0:
		return usagef("name at least one template")
	case o.runFor < 0 || o.runFor > longestRun:
		return usagef("--run-for must be from 0 to %.0fh", longestRun.Hours())
	case o.stackName != "" && !stackNameForm.MatchString(o.stackName):
		return usagef("a stack's name is a letter and then up to 127 letters, digits and hyphens, not %q", o.stackName)
	}
	deployments, err := o.plan(files)
	if err != nil {
		return err
	}
	t := newTrial(w, o)
	defer t.Close()
	return t.run(deployments, o.runFor)
}

// plan reads and checks every template, so that nothing runs when one is faulty.
func (o *tryOptions) plan(files []string) ([]deployment, error) {
	templates, err := loadAll(slices.Concat(o.with, files))
	if err != nil {
		return nil, err
	}
	if err := o.given.checkDeclared(templates); err != nil {
		return nil, err
	}
	var deployments []deployment
	for i, name := range o.stackNames(files) {
		t := templates[i]
		deployments = append(deployments, deployment{name, t.File, stack.Input{Template: t, Parameters: o.given.declaredBy(t)}})
	}
	if len(o.then) > 0 {
		changed, err := o.then.applyTo(deployments[len(deployments)-1])
		if err != nil {
			return nil, err
		}
		deployments = append(deployments, changed)
	}
	for _, d := range deployments {
		if problems := check(d.input.Template, d.input.Parameters); len(problems) > 0 {
			return nil, notTried(problems)
		}
	}
	return deployments, nil
}

func loadAll(files []string) ([]*template.Template, error) {
	templates := make([]*template.Template, len(files))
	for i, file := range files {
		var problems template.Problems
		if templates[i], problems = load(file); len(problems) > 0 {
			return nil, notTried(problems)
		}
	}
	return templates, nil
}

func notTried(problems template.Problems) error {
	return fmt.Errorf("nothing was tried, because of %s:\n%w", count(len(problems), "problem"), problems)
}

// applyTo returns the update that changes these parameters of a deployment, and nothing else.
func (p parameters) applyTo(d deployment) (deployment, error) {
	keys := slices.Sorted(maps.Keys(p))
	for _, key := range keys {
		if !d.input.Template.HasParameter(key) {
			return d, usagef("--then: %s has no parameter %q", d.input.Template.File, key)
		}
	}
	d.input.Parameters = maps.Clone(d.input.Parameters)
	maps.Copy(d.input.Parameters, p)
	d.source += " with another " + strings.Join(keys, ", ") // Not the values: a parameter may be NoEcho.
	return d, nil
}

// stackNames returns the stack of each --with template, then of each file.
func (o *tryOptions) stackNames(files []string) []string {
	own := o.stackName
	var names []string
	for _, file := range o.with {
		names = append(names, stackName(file, append(names, own)))
	}
	if own == "" {
		// ECS would refuse the name that a native provider in a stack such as ecs-cluster generates.
		own = stackName(reservedPrefix.ReplaceAllString(filepath.Base(files[0]), "stack-$0"), names)
	}
	return append(names, slices.Repeat([]string{own}, len(files))...)
}

// stackName makes a valid name that is not taken out of a file's name.
func stackName(file string, taken []string) string {
	const longest = 100
	base, _, _ := strings.Cut(filepath.Base(file), ".")
	base = strings.Trim(notInName.ReplaceAllString(base, "-"), "-")
	if base = base[:min(len(base), longest)]; !stackNameForm.MatchString(base) {
		base = strings.TrimSuffix("stack-"+base, "-")
	}
	name := base
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
