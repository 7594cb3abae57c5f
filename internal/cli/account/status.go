package account

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/steward"
)

// Status returns ecscap status.
func Status() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [STACK]",
		Short: "Show what each resource in your account is doing",
		Long: `Reads the ledger and shows, for each resource of this project's types, the phase, what it waits for,
its last progress and its deadline; what has failed or been abandoned; and what the steward is doing.
STACK is a stack's name or id. It changes nothing, and needs only dynamodb:Query on the ledger. With
cloudformation:DescribeStacks and ListExports it also shows the installed version.`,
		Example: `  ecscap status
  ecscap status shop --watch
  ecscap status shop --profile production --json`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	account := accountFlags(cmd.Flags())
	watching := cmd.Flags().Bool("watch", false, "keep showing progress, until interrupted")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			return console.Usagef("name at most one stack")
		}
		if *watching {
			return watchStatus(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr(), account, strings.Join(args, ""))
		}
		return status(cmd.Context(), cmd.OutOrStdout(), account, strings.Join(args, ""))
	}
	return cmd
}

// resourceStatus is one resource in the output of status. Its JSON names are a public format.
type resourceStatus struct {
	Stack     string `json:"stack"`
	StackID   string `json:"stackId"`
	LogicalID string `json:"logicalId"`
	Type      string `json:"type"`
	ID        string `json:"id"`
	State     string `json:"state"`
	progress
	Failure string         `json:"failure,omitempty"`
	Advice  string         `json:"advice,omitempty"`
	Steward *stewardStatus `json:"steward,omitempty"`
}

type progress struct {
	Phase        string        `json:"phase,omitempty"`
	WaitingFor   string        `json:"waitingFor,omitempty"`
	LastProgress time.Time     `json:"lastProgress,omitzero"`
	Deadline     time.Time     `json:"deadline,omitzero"`
	Hosts        monitor.Hosts `json:"hosts,omitzero"`
	Stuck        monitor.Alarm `json:"stuck,omitempty"`
}

type stewardStatus struct {
	progress
	Failure string    `json:"failure,omitempty"`
	RetryAt time.Time `json:"retryAt,omitzero"`
}

func status(ctx context.Context, w io.Writer, account *account, stack string) error {
	api, err := account.connect(ctx)
	if err != nil {
		return err
	}
	resources, err := steward.Resources(ctx, api)
	if err != nil {
		return err
	}
	now := api.Clock.Now()
	statuses, err := ofStack(statusesOf(resources, now), stack)
	switch {
	case err != nil:
		return fmt.Errorf("in %s, %w", api.Config.Region, err)
	case account.json:
		return console.PrintJSON(w, map[string]any{"installation": installationOf(ctx, api), "resources": statuses})
	case len(statuses) == 0:
		fmt.Fprintf(w, "The ledger in %s has no resources.\n", api.Config.Region)
	}
	printStatuses(w, statuses, now)
	installationOf(ctx, api).print(w)
	return nil
}

func statusesOf(resources []steward.Resource, now time.Time) []resourceStatus {
	statuses := make([]resourceStatus, len(resources))
	for i, r := range resources {
		owner := r.Record.Value.Owner
		s := &statuses[i]
		*s = resourceStatus{Stack: owner.Stack(), StackID: owner.StackID, LogicalID: owner.LogicalID, Type: r.Type, ID: r.ID}
		if r.Err != nil {
			s.State, s.Failure = "unreadable", r.Err.Error()
			continue
		}
		if s.describeOperation(r.Record.Value, now); r.Type == resource.NativeGroup {
			s.State, s.Advice = "hosts left protected", "Nothing: its provider has gone, and the steward drains the busy hosts if the group is deleted."
		}
		if missing := r.Notes.Value.Missing; missing.Confirmed(now) {
			s.State, s.Failure = "association dropped", missing.String()
			s.Advice = "Stop that writer from setting the cluster's whole list. The resource's next update puts the provider back."
		}
		if bad := r.BadImage(); bad != nil && s.State == "ready" {
			s.State, s.Failure, s.Advice, s.LastProgress = "bad image", bad.String(), bad.Advice(), bad.At
		}
		s.Steward = stewardStatusOf(r.Notes.Value, now)
		if activity := r.Activity(now); activity != nil {
			at := &s.progress
			if r.Record.Value.Operation.Ended && s.Steward != nil {
				at = &s.Steward.progress
			}
			at.Hosts, at.Stuck = activity.Hosts, activity.Alarm
		}
	}
	slices.SortStableFunc(statuses, func(a, b resourceStatus) int {
		return cmp.Or(cmp.Compare(a.Stack, b.Stack), cmp.Compare(a.LogicalID, b.LogicalID))
	})
	return statuses
}

func (s *resourceStatus) describeOperation(record resource.Record, now time.Time) {
	operation := record.Operation
	verb := strings.ToLower(string(operation.Action))
	if failure := operation.Failure(); failure != nil {
		s.Failure = failure.Message
	}
	if !operation.Ended {
		s.progress = progress{Phase: operation.Progress.Step, WaitingFor: operation.Reason, LastProgress: operation.ProgressAt, Deadline: operation.Progress.Deadline}
	}
	switch {
	case operation.Abandoned(now):
		s.State, s.Advice = verb+" abandoned", "The steward puts back what it changed, if its mode is ON. So does the next update or delete."
	case operation.Unwanted() && operation.Ended:
		s.State, s.LastProgress = "delete failed", operation.ProgressAt
		s.Advice = fmt.Sprintf("Its stack has dropped it, and it is still running. The steward deletes it once nothing blocks that, and tries "+
			"next at %s. To keep it, import it or run: ecscap release %s %s",
			steward.NextTry(operation).UTC().Format("15:04 UTC"), s.Type, shellWord(s.ID))
	case operation.Dropped != nil && operation.Ended:
		s.State, s.Advice = "delete failed", "Nothing: the stack "+operation.Dropped.KeptBy+" has imported it since."
	case !operation.Ended:
		s.State = strings.TrimSuffix(verb, "e") + "ing"
	case s.Failure == "":
		s.State = "ready"
	case operation.Action == resource.Delete:
		s.State, s.LastProgress = "delete failed", operation.ProgressAt
		s.Advice = fmt.Sprintf("It is still running. If its stack still has it, delete that again. If not, import it "+
			"and delete it again, or remove it by hand and run: ecscap release %s %s", s.Type, shellWord(s.ID))
	default:
		s.State, s.LastProgress = verb+" failed", operation.ProgressAt
	}
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func stewardStatusOf(notes steward.Notes, now time.Time) *stewardStatus {
	var s stewardStatus
	if work := notes.Work; work != nil {
		s.progress = progress{Phase: cmp.Or(work.Progress.Step, work.Kind), WaitingFor: work.Reason, LastProgress: work.ProgressAt, Deadline: work.Progress.Deadline}
	}
	if notes.DrainBackoff.Holds(now) {
		s.Failure, s.RetryAt = notes.DrainBackoff.Cause, notes.DrainBackoff.Until
	}
	if failed := notes.Renewals.Backoff; failed.Count > 0 {
		s.Failure, s.RetryAt = failed.Cause, failed.Until
	}
	// ErrorBackoff is cleared by the first visit that has none, so it is current even after its pause.
	if notes.ErrorBackoff.Count > 0 {
		s.Failure, s.RetryAt = notes.ErrorBackoff.Cause, notes.ErrorBackoff.Until
	}
	if s == (stewardStatus{}) {
		return nil
	}
	return &s
}

// of reports whether the resource is in a stack, given by name or id. "" stands for all.
func (s resourceStatus) of(stack string) bool {
	return stack == "" || s.Stack == stack || s.StackID == stack
}

func ofStack(statuses []resourceStatus, stack string) ([]resourceStatus, error) {
	if stack == "" {
		return statuses, nil
	}
	var names []string
	statuses = slices.DeleteFunc(statuses, func(s resourceStatus) bool {
		names = append(names, s.Stack)
		return !s.of(stack)
	})
	if len(statuses) == 0 {
		return nil, fmt.Errorf("the ledger has no resource of the stack %q%s", stack, schema.Suggestion(stack, names))
	}
	return statuses, nil
}

func printStatuses(w io.Writer, statuses []resourceStatus, now time.Time) {
	for i, s := range statuses {
		if i == 0 || s.Stack != statuses[i-1].Stack {
			fmt.Fprintln(w, cmp.Or(s.Stack, "(no known stack)"))
		}
		fmt.Fprintf(w, "  %s: %s\n", strings.TrimSpace(fmt.Sprintf("%s (%s %s)", s.LogicalID, s.Type, s.ID)), s.State)
		s.print(w, "phase", now)
		printField(w, "failure", s.Failure)
		printField(w, "what to do", s.Advice)
		if s.Steward != nil {
			s.Steward.print(w, "steward", now)
			printField(w, "steward failed", s.Steward.Failure)
			printField(w, "next attempt", relative(s.Steward.RetryAt, now))
		}
	}
}

func (p progress) print(w io.Writer, label string, now time.Time) {
	printField(w, label, p.Phase)
	printField(w, "hosts", bar(p.Hosts))
	printField(w, "stuck", string(p.Stuck))
	printField(w, "waiting for", p.WaitingFor)
	printField(w, "last progress", relative(p.LastProgress, now))
	printField(w, "deadline", relative(p.Deadline, now))
}

func printField(w io.Writer, label, value string) {
	if value != "" {
		fmt.Fprintf(w, "    %-15s %s\n", label, value)
	}
}

func relative(t, now time.Time) string {
	at := t.UTC().Format("2006-01-02 15:04 UTC")
	switch {
	case t.IsZero():
		return ""
	case t.After(now):
		return fmt.Sprintf("in %s (%s)", step.Span(t.Sub(now)), at)
	}
	return fmt.Sprintf("%s ago (%s)", step.Span(now.Sub(t)), at)
}
