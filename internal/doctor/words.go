package doctor

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// mostNamed bounds the names in a sentence, and mostInCommand the hosts in a command.
	mostNamed     = 3
	mostInCommand = 20
)

// some words a list, however long, as "a, b, c and 997 more".
func some(names []string) string {
	if more := len(names) - mostNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), more)
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func ids(members []*member) []string {
	all := make([]string, len(members))
	for i, m := range members {
		all[i] = m.ID
	}
	return all
}

// counted words members as "2 hosts (i-1 and i-2)".
func counted(members []*member, noun string) string {
	return fmt.Sprintf("%s (%s)", count(len(members), noun), some(ids(members)))
}

// command returns a line for a shell: the program as it is given, the arguments quoted, and the Region.
func (a *account) command(program string, arguments ...string) string {
	if a.Region != "" {
		arguments = append(arguments, "--region", a.Region)
	}
	for _, argument := range arguments {
		// Only a NUL byte cannot be quoted, and no name in AWS has one.
		quoted, _ := syntax.Quote(strings.ReplaceAll(argument, "\x00", ""), syntax.LangBash)
		program += " " + quoted
	}
	return program
}

// onHosts is command with the first few of the members as its last arguments.
func (a *account) onHosts(members []*member, program string, arguments ...string) string {
	line := a.command(program, append(arguments, ids(members[:min(len(members), mostInCommand)])...)...)
	if len(members) > mostInCommand {
		line += fmt.Sprintf(" # the first %d of %d: --json lists all", mostInCommand, len(members))
	}
	return line
}

// migrate returns the command for the resource's root stack, or none for what is in no stack.
func (a *account) migrate(h *held) []string {
	if h == nil {
		return nil
	}
	return []string{a.command("ecscap migrate", h.stack.root.Name, "--out", "migrated")}
}
