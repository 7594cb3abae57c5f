// Package validate is ecscap validate. It needs neither AWS nor the simulator.
package validate

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/cli/input"
)

// Command returns ecscap validate.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check templates",
		Long: `Checks the structure and references of each YAML or JSON template, and every property of this
project's types. A problem is printed as FILE:LINE: PATH: CAUSE. The properties of other types are
left to cfn-lint. Nested stacks are read from local files, and a CDK cloud assembly (cdk.out)
stands wherever a file does.`,
		Example: `  ecscap validate hosts.yml
  ecscap validate templates/*.yml -p Environment=production
  ecscap validate hosts.yml --parameters production.json
  ecscap validate cdk.out`,
		Args: input.SomeTemplate,
	}
	given, file := input.ParameterFlag(cmd.Flags()), input.FileFlag(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if err := file.AddTo(given); err != nil {
			return err
		}
		for _, note := range file.Notes {
			fmt.Fprintln(cmd.OutOrStdout(), note)
		}
		return validate(cmd.OutOrStdout(), files, given)
	}
	return cmd
}

func validate(w io.Writer, paths []string, given input.Parameters) error {
	var stacks []*project.Stack
	var all template.Problems
	for _, path := range paths {
		valid, problems := validateProject(w, path, given)
		if len(problems) > 0 {
			fmt.Fprintln(w, problems.Error())
		}
		stacks, all = append(stacks, valid...), append(all, problems...)
	}
	if all = project.Distinct(all); len(all) == 0 {
		return given.CheckTaken(stacks)
	}
	faulty := map[string]bool{}
	for _, p := range all {
		faulty[p.File] = true
	}
	return fmt.Errorf("%s in %s", console.Count(len(all), "problem"), console.Count(len(faulty), "file"))
}

// validateProject prints the stacks that are valid with all that they nest, and returns them.
func validateProject(w io.Writer, path string, given input.Parameters) (valid []*project.Stack, problems template.Problems) {
	p, problems := project.Open(path)
	if p == nil {
		return nil, problems
	}
	var lines []string
	for _, note := range p.Notes {
		lines = append(lines, path+": note: "+note)
	}
	for _, root := range p.Roots {
		s, found := input.Read(root, given)
		if problems = append(problems, found...); s == nil {
			continue
		}
		valid = append(valid, s)
		for _, one := range s.All() {
			lines = append(lines, describe(one)...)
		}
	}
	for _, line := range project.Distinct(lines) {
		fmt.Fprintln(w, line)
	}
	return valid, problems
}

func describe(s *project.Stack) []string {
	t, ours := s.Expanded(), 0
	for _, r := range t.Resources {
		if _, ok := template.SchemaOf(r.Type); ok {
			ours++
		}
	}
	lines := []string{fmt.Sprintf("%s: valid (%s, %d of this project's types)", t.File, console.Count(len(t.Resources), "resource"), ours)}
	for _, note := range slices.Concat(t.Notes, t.Unchecked, s.Notes) {
		lines = append(lines, t.File+": note: "+note)
	}
	return lines
}
