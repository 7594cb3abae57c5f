// Package migrate is ecscap migrate: it gives package convert its facts, rehearses the result, and prints how to deploy it.
package migrate

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/cfn/convert"
	"cfn-ecs-capacity/internal/cli/account"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/inventory"
)

// Command returns ecscap migrate.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate STACK --out DIR",
		Short: "Write the templates that move a stack to these types",
		Long: `Writes two templates that move a stack from CloudFormation's own types to these, with no host or task
touched, and prints the commands that deploy them. It first rehearses each step and its rollback on a
simulated copy of the account. What it cannot show to be safe it refuses, and then writes nothing.
It changes nothing in AWS. For a stack of the CDK it prints the code to add to the app instead, and
needs neither --out nor --template.`,
		Example: `  ecscap migrate shop --out migration
  ecscap migrate shop --out migration --from account.json --template shop.yml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("name one stack")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	m, flags := &migration{}, cmd.Flags()
	flags.StringVar(&m.out, "out", "", "write the templates to `DIR`, which is made if need be")
	flags.StringVar(&m.template, "template", "", "edit this source `FILE` of the deployed template; needed with --from")
	source := account.SourceFlags(flags)
	flags.StringVar(&m.Org, "org", "Org", "the `NAME` that the types were installed under, as in NAME::ECS::AutoScalingGroup")
	flags.BoolVar(&m.Custom, "custom", false, "use the Custom:: resources")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := m.checkFlags(flags.Changed("org")); err != nil {
			return err
		}
		if m.inv, err = source.Inventory(cmd, nil); err != nil {
			return err
		}
		m.profile = flags.Lookup("profile").Value.String()
		return m.run(cmd.OutOrStdout(), args[0], source.From != "")
	}
	return cmd
}

type migration struct {
	convert.Options
	out, template, profile string

	inv *inventory.Inventory
	// stacks are the root and all that it nests.
	stacks []*inventory.Stack
	root   *part
}

// attempt is a conversion that has passed its rehearsal.
type attempt struct {
	*convert.Plan
	steps []step
	// untagged are the groups to tag by a command.
	untagged []string
	results  []string
}

// step is one deployment.
type step struct {
	number  int
	outputs []convert.Output
}

var orgName = regexp.MustCompile(`^[A-Za-z0-9]{2,64}$`)

func (m *migration) checkFlags(org bool) error {
	switch {
	case org && m.Custom:
		return console.Usagef("Custom:: resources have no namespace: give --org or --custom")
	case !orgName.MatchString(m.Org) || m.Org == "AWS" || m.Org == "Custom":
		return console.Usagef("--org is 2 to 64 letters and digits, and neither AWS nor Custom, not %q", m.Org)
	}
	return nil
}

func (m *migration) run(w io.Writer, name string, snapshot bool) error {
	if err := m.findStacks(name); err != nil {
		return err
	}
	switch {
	case synthesised(m.root.deployed):
		m.printCDK(w)
		return nil
	case m.out == "":
		return console.Usagef("name a folder with --out")
	case snapshot && m.template == "":
		return console.Usagef("a snapshot's templates have values missing: name the source with --template")
	case !m.holdsNative():
		m.printNothing(w, nil)
		return nil
	}
	if err := m.readSources(); err != nil {
		return refused(err)
	}
	a, err := m.choose()
	switch {
	case err != nil:
		return refused(err)
	case len(a.steps) == 0:
		m.printNothing(w, a.Notes)
		return nil
	}
	if err := write(m.out, a.steps); err != nil {
		return err
	}
	m.print(w, a)
	return nil
}

func refused(err error) error { return fmt.Errorf("nothing was written:\n%w", err) }

// choose tags the groups in step 1 if it can. That is an update of the native group, which its UpdatePolicy, or its
// rollback, may turn into a loss of hosts. A command then sets the tag instead.
func (m *migration) choose() (*attempt, error) {
	difference := m.compare(nil)
	var failure error
	for _, m.TagOutside = range []bool{false, true} {
		plan, err := convert.Convert(m.root.Stack, liveOf(m.inv), m.Options)
		switch {
		case err != nil:
			failure = err
		case len(plan.Adopt) == 0 && difference != nil: // Its notes are about another template.
			return &attempt{Plan: &convert.Plan{}}, nil
		case len(plan.Adopt) == 0:
			return &attempt{Plan: plan}, nil
		case difference != nil && m.compare(plan.Prepare) == nil: // Step 1 of this source is deployed.
			plan.Prepared = true
			return m.rehearse(plan)
		case difference == nil && (m.TagOutside || plan.Prepared || !slices.ContainsFunc(m.groups(), leaveAlone)):
			var a *attempt
			if a, failure = m.rehearse(plan); failure == nil {
				return a, nil
			}
		}
	}
	if difference != nil {
		return nil, difference
	}
	return nil, failure
}
