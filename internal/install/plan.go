package install

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/install/archive"
)

// plan is a request that has been checked against the account.
type plan struct {
	Request
	// installed is the stack as it was found.
	installed *Stack
	// orgs are the namespaces asked for and those that the installation has.
	orgs []archive.Org
}

// plan only reads.
func (a *Account) plan(ctx context.Context, r Request) (plan, error) {
	p := plan{Request: r}
	parsed, err := p.template()
	if err == nil {
		err = checkNames(parsed, r.Parameters)
	}
	if err != nil {
		return p, err
	}
	if p.installed, err = a.installation(ctx, "Update its StackSet instead, with the files that ecscap package writes"); err != nil {
		return p, err
	}
	if err := p.installed.checkUpdatable(a.Region); err != nil {
		return p, err
	}
	if err := a.checkLimits(p.installed.alive(), r.Parameters); err != nil {
		return p, err
	}
	if err := a.checkValues(parsed, p.installed.alive(), r.Parameters); err != nil {
		return p, err
	}
	if err := a.checkTable(ctx, p.installed, r.Parameters[tableParameter]); err != nil {
		return p, err
	}
	types, err := a.registry(ctx, p.installed)
	if err != nil {
		return p, err
	}
	p.orgs, err = namespaces(r.Orgs, r.Contents.Orgs, types)
	return p, err
}

func (p plan) template() (*template.Template, error) {
	base, err := p.Contents.In()
	if err != nil {
		return nil, err
	}
	return template.Parse(base.Template.Name, base.Template.Data)
}

// checkNames matters because a misspelt restriction would not apply.
func checkNames(t *template.Template, given map[string]string) error {
	settable := slices.DeleteFunc(t.ParameterNames(), func(name string) bool {
		return name == archive.BucketParameter || name == archive.PerRegionParameter
	})
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(settable, key) {
			return fmt.Errorf("nothing was changed: %q is not one of the parameters %s", key, strings.Join(settable, ", "))
		}
	}
	return nil
}

// checkValues finds now what CloudFormation would refuse only after the bucket has been made and filled.
func (a *Account) checkValues(t *template.Template, installed *Stack, given map[string]string) error {
	values := installed.values()
	maps.DeleteFunc(values, func(key, _ string) bool { return !t.HasParameter(key) })
	maps.Copy(values, withBucket(given, "bucket"))
	if _, err := t.Bind(template.Environment{Region: a.Region, AccountID: a.ID, StackName: mainStack, Parameters: values}); err != nil {
		var causes []string
		for _, problem := range template.ProblemsOf("", err) {
			causes = append(causes, strings.TrimPrefix(problem.Path, "Parameters.")+": "+problem.Cause)
		}
		return fmt.Errorf("nothing was changed: %s", strings.Join(causes, "\n"))
	}
	return nil
}

func withBucket(given map[string]string, bucket string) map[string]string {
	parameters := map[string]string{archive.BucketParameter: bucket, archive.PerRegionParameter: "false"}
	maps.Copy(parameters, given)
	return parameters
}

// namespaces returns those asked for and those installed, or else the default ones. All are upgraded together, since they
// share the role, the steward and the ledger.
func namespaces(asked, byDefault []archive.Org, types []registered) ([]archive.Org, error) {
	orgs := slices.Clone(asked)
	for _, t := range types {
		if t.ours {
			orgs = append(orgs, t.Org)
		}
	}
	if len(orgs) == 0 {
		orgs = slices.Clone(byDefault)
	}
	orgs, err := archive.Distinct(orgs)
	if err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	for _, t := range types {
		if slices.Contains(orgs, t.Org) && !t.ours && !t.kin {
			return nil, fmt.Errorf("nothing was changed: %s is someone else's type, whose stacks would get these handlers. "+
				"Choose another namespace, or deregister it", t.Name())
		}
	}
	return orgs, nil
}

func (a *Account) announce(p plan) {
	change := "install " + p.Contents.Version
	if version := p.installed.alive().version(); version != "" {
		change += " over " + version
	}
	a.Say("In account %s, Region %s, this will %s:", a.ID, a.Region, change)
	a.Say("  stack %s: a bucket for the code", artifactStack)
	a.Say("  stack %s: the table %s, the roles, and the functions with their logs, schedule and alarms", mainStack, ledger.Table)
	if p.installed.dead() {
		a.Say("    made anew, since it is %s", p.installed.StackStatus)
	}
	for _, parameter := range pairs(p.Parameters) {
		a.Say("    with %s", parameter)
	}
	if p.Registrar != nil {
		a.Say("  %s", p.Registrar.Makes())
	}
	for _, t := range archive.Types(p.orgs...) {
		a.Say("  type %s: its default version", t.Name())
	}
	a.Say("A type that has %d versions loses its oldest. The manual's page on permissions says what the roles may do.", maxVersions)
}

// pairs returns parameters as Key=Value, by key.
func pairs(parameters map[string]string) []string {
	var list []string
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		list = append(list, key+"="+parameters[key])
	}
	return list
}
