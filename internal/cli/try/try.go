// Package try is ecscap try: its flags, and the timeline and the reports that it prints.
package try

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/cli/input"
	"cfn-ecs-capacity/internal/cli/try/page"
	"cfn-ecs-capacity/internal/sim/rehearsal"
)

// longestRun bounds --run-for, whose cost is one run of the steward for each simulated minute.
const longestRun = 31 * 24 * time.Hour

// Command returns ecscap try.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "try FILE...",
		Short: "Create, update and delete a stack in a simulated account",
		Long: `Creates a stack from the first template, updates it to each further one, and deletes it. It prints
a timeline in simulated time, and stops at the first operation that fails. A stack is named after
its first file. Nested stacks are read from local files. A CDK cloud assembly (cdk.out) stands
wherever a file does. The exit code is 1 when an operation fails or does harm:

  killed    a task's host went before the task had stopped
  short     a service that was whole ends with too few tasks, or fell under its minimum on the way
  stranded  a host is left DRAINING, or a setting as the operation set it for its own purposes
  leaked    a group or a provider has left the stack and is still there

With --from, the trial starts from a snapshot's account, whose other services are judged too. With
--stack-name of a stack in it, the first template is an update of that stack, and parameters that
you leave out keep their deployed values. The snapshot's stacks stay, unless you give --delete.

--move-image gives a launch template's resolve:ssm: parameter another image as --run-for begins,
which a group with Renewal.OnImageChange then follows.

Faults act from the first update on, or from --move-image:

  crashing-image=AMI  tasks on hosts of that image exit 30 s after they start
  broken-image=AMI    hosts of that image never join their cluster
  dud-host            one new host of each update never joins
  no-capacity=TYPE    no instance of that type can be launched

These strike as --run-for begins. The tasks that they take count as killed:

  spot-rebalance      a Spot host gets a rebalance recommendation, and 10 min later its notice
  zone-outage         one zone's hosts stop responding, and it launches none for 30 min`,
		Example: `  ecscap try old.yml new.yml
  ecscap try hosts.yml --then InstanceType=m7i.large
  ecscap try hosts.yml --then Image=ami-2 --fault crashing-image=ami-2
  ecscap try hosts.yml --run-for 2h --move-image /images/hosts=ami-2
  ecscap try gpu-pool.yml --with cluster.yml
  ecscap try hosts.yml --dependent service.yml --then InstanceType=m7i.large
  ecscap try deployed.out cdk.out
  ecscap try hosts.yml --from prod.json --stack-name hosts -p InstanceType=m7i.large
  ecscap try --from prod.json --stack-name hosts --delete`,
	}
	flags := cmd.Flags()
	o := options{given: input.ParameterFlag(flags), file: input.FileFlag(flags), then: input.Parameters{}}
	values := input.Parameters{}
	moved := input.Parameters{}
	o.Values, o.MovedImages = values, moved
	flags.Var(o.then, "then", "update once more, with the parameter `KEY=VALUE` changed; repeatable")
	flags.StringArrayVar(&o.with, "with", nil, "create `FILE` first as another stack, and delete it last; repeatable")
	flags.StringArrayVar(&o.dependents, "dependent", nil, "create `FILE` as another stack after the first template, and delete it first; repeatable")
	flags.Var(values, "value", "set an export, SSM parameter or secret, as `NAME=VALUE`; repeatable")
	flags.StringVar(&o.stackName, "stack-name", "", "give the stack this `NAME`")
	flags.Func("from", "start from the account in `SNAPSHOT`, which ecscap snapshot prints", o.setSnapshot)
	flags.BoolVar(&o.deleteAfter, "delete", false, "with --from, end by deleting the snapshot's stack too; needs no template")
	flags.DurationVar(&o.RunFor, "run-for", 0, "let schedules and the steward work for `DURATION` before the delete")
	flags.Var(moved, "move-image", "as --run-for begins, set the SSM parameter of a launch template's image, as `NAME=AMI`; repeatable")
	flags.Func("fault", "make something go wrong, as `NAME[=VALUE]`; repeatable", o.addFault)
	flags.Func("allow", "report harm of these kinds, `KIND[,KIND]`, but exit with 0", o.allow)
	flags.BoolVar(&o.json, "json", false, "print one JSON document and nothing else")
	flags.Func("report", "also write the run, with charts, as one page to `FILE.html`", o.setPagePath)
	flags.BoolVar(&o.Custom, "custom", false, "run this project's registry types as Custom:: resources")
	flags.Uint64Var(&o.Seed, "seed", 0, "decide stale reads and the order of listings by the number `N`")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "print every event")
	for flag, words := range map[string][]string{"fault": rehearsal.FaultNames(), "allow": harmKinds()} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
	}
	cmd.Args = func(cmd *cobra.Command, files []string) error {
		if o.deleteAfter {
			return nil
		}
		return input.SomeTemplate(cmd, files)
	}
	cmd.RunE = func(cmd *cobra.Command, files []string) error { return o.try(cmd.OutOrStdout(), files) }
	return cmd
}

type options struct {
	rehearsal.Plan
	file             *input.File
	given, then      input.Parameters
	with, dependents []string
	snapshot         string
	deleteAfter      bool
	stackName        string
	verbose, json    bool
	pagePath         string
	faultNames       []string
}

func (o *options) try(w io.Writer, files []string) error {
	switch {
	case o.RunFor < 0 || o.RunFor > longestRun:
		return console.Usagef("--run-for must be from 0 to %.0fh", longestRun.Hours())
	case len(o.MovedImages) > 0 && o.RunFor == 0:
		return console.Usagef("--move-image acts during --run-for: give that too, such as 2h")
	case o.stackName != "" && !stackNameForm.MatchString(o.stackName):
		return console.Usagef("a stack's name is a letter and then up to 127 letters, digits and hyphens, not %q", o.stackName)
	}
	if err := o.Faults.CheckRun(o.RunFor); err != nil {
		return console.Usagef("%s", err)
	}
	if !o.json {
		return o.rehearseWithPage(w, files, newReport())
	}
	r := newReport()
	err := o.rehearseWithPage(io.Discard, files, r)
	if errors.As(err, new(console.UsageError)) {
		return err
	}
	r.OK = err == nil
	return errors.Join(err, console.PrintJSON(w, r))
}

// rehearse prints the trial for people, and fills in the report and the page.
func (o *options) rehearse(w io.Writer, files []string, r *report, p *page.Page) error {
	if err := o.plan(files); err != nil {
		return err
	}
	t := &timeline{w: w, verbose: o.verbose, runFor: o.RunFor, report: r, page: p}
	if len(files) == 0 {
		t.width = longestColumn
	}
	for _, d := range o.Deployments {
		t.fit("", d.Input.Template, d.Input.Nested)
	}
	result, err := o.Play(t)
	t.list("Left in the account", "Left in the account: ", result.Left)
	t.list("Where the simulation differs from AWS", "", result.Notes)
	t.list("Calls that the simulator refused, and breaches of the handler contract", "The result cannot be trusted: ", result.Irregularities)
	switch {
	case err != nil:
		return err
	case result.Stopped != "":
		p.Ending = "Stopped here, because " + result.Stopped + "."
	default:
		p.Ending = "Every operation completed."
	}
	fmt.Fprintln(w, p.Ending)
	return nil
}
