// Package demo is ecscap demo.
package demo

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/rehearsal"
	"cfn-ecs-capacity/internal/sim/stack"
)

// Command returns ecscap demo.
func Command() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Compare CloudFormation's own types with these, in a simulated account",
		Long: `Plays one story with each set of types, then replaces hosts under a running service and rolls back a
bad image. Every figure is measured in the run, and the command fails if a step does not come out as
the story needs.`,
		Example: "  ecscap demo",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return demo(cmd.OutOrStdout(), story()) },
	}
}

// act is a part of the demo, played in an account of its own.
type act struct {
	title string
	// types is the templates' parameter: native or ours.
	types  string
	scenes []scene
}

// scene is one stack operation.
type scene struct {
	title string
	play  func(*stage) stack.Result
	want  stack.Status
	// review says what happened, and whether that is what the story needs.
	review func(*stage, rehearsal.Outcome) (remarks []string, ok bool)
}

func demo(w io.Writer, acts []act) error {
	fmt.Fprint(w, "ECS capacity under CloudFormation. The account and its clock are simulated; the handlers are real.\n")
	for i, a := range acts {
		fmt.Fprintf(w, "\n%d. %s\n\n", i+1, a.title)
		if err := a.perform(w); err != nil {
			return fmt.Errorf("the story did not come out: %w", err)
		}
	}
	fmt.Fprint(w, "\nNext, rehearse a template of your own: ecscap try FILE\n")
	return nil
}

func (a act) perform(w io.Writer) error {
	s, err := newStage(a.types)
	if err != nil {
		return err
	}
	defer s.Close()
	for _, sc := range a.scenes {
		if err := sc.perform(w, s); err != nil {
			return err
		}
	}
	if irregularities := s.Irregularities(); len(irregularities) > 0 {
		return errors.New(strings.Join(irregularities, "; "))
	}
	return nil
}

func (sc scene) perform(w io.Writer, s *stage) error {
	o := s.Measure(func() stack.Result { return sc.play(s) })
	mark := "ok"
	if o.Err() != nil && sc.want != stack.UpdateRollbackComplete {
		mark = "FAIL"
	}
	fmt.Fprintf(w, "   %-4s  %-52s  %-24s  %6s\n", mark, sc.title, o.Status, console.Span(o.Took))
	if o.Status != sc.want || len(o.Leaked) > 0 {
		return fmt.Errorf("%q should end in %s with nothing left behind. %s", sc.title, sc.want, o.Reason)
	}
	for _, harm := range o.Harms {
		// The story's bad image costs the tasks that try it, while the update lasts.
		if harm.By.Name != compute.Container || sc.want != stack.UpdateRollbackComplete {
			return fmt.Errorf("%q did harm: %s", sc.title, harm)
		}
	}
	remarks, ok := sc.review(s, o)
	for _, remark := range remarks {
		console.PrintWrapped(w, "         - ", remark)
	}
	if !ok {
		return fmt.Errorf("%q ended in %s, but not in the way expected", sc.title, o.Status)
	}
	return nil
}
