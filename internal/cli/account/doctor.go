package account

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/doctor"
	"cfn-ecs-capacity/internal/inventory"
)

// mostPrinted bounds the findings of one rule that are printed in full, and the names in a list.
const mostPrinted = 5

// Doctor returns ecscap doctor.
func Doctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [CLUSTER...]",
		Short: "Say what will hang, kill tasks or never scale in",
		Long: `Examines the named clusters, or all in the Region, and gives each finding with its cause and its way out.
It changes nothing, and the resource types need not be installed. It exits with 1 on a finding, or if it
could not read what a rule needs. Advice leaves the exit code at 0.`,
		Example: `  ecscap doctor
  ecscap doctor shop --profile production --ignore outdated-hosts
  ecscap doctor --from account.json --json`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	source := SourceFlags(cmd.Flags())
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	ignore := cmd.Flags().StringSlice("ignore", nil, "leave out this `RULE` (repeatable)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("ignore", cobra.FixedCompletions(doctor.Rules(), cobra.ShellCompDirectiveNoFileComp)))
	cmd.RunE = func(cmd *cobra.Command, clusters []string) error {
		for _, name := range *ignore {
			if !slices.Contains(doctor.Rules(), name) {
				return console.Usagef("--ignore: there is no rule %q%s", name, schema.Suggestion(name, doctor.Rules()))
			}
		}
		inv, err := source.Inventory(cmd, clusters)
		if err != nil {
			return err
		}
		report := doctor.Examine(inv, doctor.Options{Clusters: clusters, Ignore: *ignore})
		if !*asJSON {
			printReport(cmd.OutOrStdout(), report, inv.Region)
		} else if err := console.PrintJSON(cmd.OutOrStdout(), report); err != nil {
			return err
		}
		return verdictOf(report)
	}
	return cmd
}

func verdictOf(report doctor.Report) error {
	findings, undecided := console.Count(len(report.Findings), "finding"), console.Count(len(report.Undecided), "rule")
	switch {
	case len(report.Undecided) > 0:
		return fmt.Errorf("%s so far: %s could not be decided", findings, undecided)
	case len(report.Findings) > 0:
		return errors.New(findings)
	}
	return nil
}

func printReport(w io.Writer, report doctor.Report, region string) {
	for _, rule := range doctor.Rules() {
		printFindings(w, slices.DeleteFunc(slices.Concat(report.Findings, report.Advice), func(f doctor.Finding) bool { return f.Rule != rule }))
	}
	console.PrintList(w, "These rules may have missed something:", undecidedLines(report.Undecided))
	if len(report.Changing) > 0 {
		console.PrintWrapped(w, "", "An operation is at work on "+firstFew(report.Changing)+". Run doctor again once it has ended.")
	}
	e := report.Examined
	fmt.Fprintf(w, "Examined %s in %s, with %s, %s and %s.", console.Count(e.Clusters, "cluster"), printable(region),
		console.Count(e.Groups, "group"), console.Count(e.Hosts, "host"), console.Count(e.Services, "service"))
	if verdictOf(report) == nil {
		fmt.Fprint(w, " No findings.")
	}
	fmt.Fprintln(w)
}

// printFindings is for those of one rule.
func printFindings(w io.Writer, findings []doctor.Finding) {
	var others []string
	for i, f := range findings {
		if i >= mostPrinted {
			others = append(others, f.Subject)
			continue
		}
		fmt.Fprintf(w, "%s  %s: %s\n", strings.ToUpper(string(f.Severity)), f.Rule, printable(f.Subject))
		console.PrintWrapped(w, "  ", printable(f.Detail))
		console.PrintWrapped(w, "  Fix: ", printable(f.Fix))
		for _, command := range f.Commands {
			fmt.Fprintln(w, "      ", command)
		}
		fmt.Fprintln(w)
	}
	if len(others) > 0 {
		console.PrintWrapped(w, "  ", fmt.Sprintf("Also %s: %s. --json lists all.", findings[0].Rule, firstFew(slices.Compact(others))))
		fmt.Fprintln(w)
	}
}

// undecidedLines names each rule once, together with those that lack the same.
func undecidedLines(undecided []doctor.Undecided) (lines []string) {
	rules := map[string][]string{}
	for _, u := range undecided {
		gaps := firstFew(gapsOf(u.Unknown))
		if rules[gaps] = append(rules[gaps], u.Rule); len(rules[gaps]) == 1 {
			lines = append(lines, gaps)
		}
	}
	for i, gaps := range lines {
		lines[i] = fmt.Sprintf("%s (%s)", strings.Join(rules[gaps], ", "), gaps)
	}
	return lines
}

// gapsOf has one line for each call that was refused, however often.
func gapsOf(unknown []inventory.Unknown) (gaps []string) {
	for _, u := range unknown {
		if u.Action == "" {
			gaps = append(gaps, fmt.Sprintf("%s of %s: %s", u.Part, u.Of, u.Reason))
		} else {
			gaps = append(gaps, u.Action+": "+u.Reason)
		}
	}
	slices.Sort(gaps)
	return slices.Compact(gaps)
}

func firstFew(names []string) string {
	text := printable(strings.Join(names[:min(len(names), mostPrinted)], ", "))
	if more := len(names) - mostPrinted; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// printable keeps a name in somebody's snapshot from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
