package ecscap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/sim/stack"
)

var demoCommand = command{
	name:    "demo",
	summary: "Compare CloudFormation's own types with these, in a simulated account",
	details: `Plays one story with each set of types, then replaces hosts under a running service. Every figure is
measured in the run, and the command fails if a step does not come out as the story needs.`,
	define: func(*pflag.FlagSet) action {
		return func(_ context.Context, c console, _ []string) error { return demo(c.out, story()) }
	},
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
	review func(*stage, outcome) (remarks []string, ok bool)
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
	if doubts := s.doubts(); len(doubts) > 0 {
		return errors.New(strings.Join(doubts, "; "))
	}
	return nil
}

func (sc scene) perform(w io.Writer, s *stage) error {
	o := s.measure(func() stack.Result { return sc.play(s) })
	mark := "ok"
	if o.Err() != nil {
		mark = "FAIL"
	}
	fmt.Fprintf(w, "   %-4s  %-52s  %-17s  %6s\n", mark, sc.title, o.Status, span(o.Took))
	if o.Status != sc.want || len(o.Leaked) > 0 {
		return fmt.Errorf("%q should end in %s with nothing left behind. %s", sc.title, sc.want, o.Reason)
	}
	remarks, ok := sc.review(s, o)
	for _, remark := range remarks {
		printWrapped(w, "         - ", remark)
	}
	if !ok {
		return fmt.Errorf("%q ended in %s, but not in the way expected", sc.title, o.Status)
	}
	return nil
}
