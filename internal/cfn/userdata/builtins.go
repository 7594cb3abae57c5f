package userdata

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// builtin plays the commands that act on the shell itself.
func (sh *shell) builtin(name string, args []string, io streams) (result status, is bool) {
	first := strings.Join(args[:min(len(args), 1)], "")
	switch name {
	case ":", "true", "trap", "umask", "ulimit", "shopt", "wait":
	case "false":
		return failed, true
	case "test":
		return test(args), true
	case "[":
		return test(args[:max(len(args)-1, 0)]), true
	case "cd", "pushd":
		sh.dir = sh.path(first)
	case "popd":
		sh.dir = string(computed)
	case "set":
		sh.exportsAll = sh.exportsAll || slices.Contains(args, "allexport") || hasFlag(args, 'a')
	case "shift":
		sh.args = sh.args[min(len(sh.args), 1):]
	case "unset", "read", "mapfile", "readarray", "getopts":
		sh.forget(args, name == "unset")
		return maybe, true
	case "eval":
		sh.sourced = sh.sourced || !known(args...)
		return sh.source(strings.Join(args, " "), io), true
	case "source", ".":
		text := sh.read(sh.path(first))
		sh.sourced = sh.sourced || !known(text)
		return sh.until(returns, func() status { return sh.source(text, io) }), true
	case "continue":
		sh.jump = continueLoop
	case "break":
		sh.jump = breakLoop
	case "return", "exit":
		return sh.end(name == "exit", first), true
	default:
		return maybe, false
	}
	return succeeded, true
}

func (sh *shell) end(exit bool, code string) status {
	switch {
	case !exit:
		sh.jump = returns
	case code == "" || code == "0" || !known(code):
		sh.jump = exits
	default:
		sh.jump = abort
	}
	if code == "" || !known(code) {
		return presumed
	}
	return statusOf(code == "0")
}

func (sh *shell) forget(names []string, unset bool) {
	for _, name := range names {
		if unset {
			delete(sh.vars, name)
		} else if syntax.ValidName(name) {
			sh.set(name, string(computed), false)
		}
	}
}

// hasFlag looks for a one-letter option, alone or among others.
func hasFlag(args []string, letter rune) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsRune(arg, letter)
	})
}

var echoFlags = regexp.MustCompile(`^-[neE]+$`)

func echo(args []string) string {
	flags := 0
	for flags < len(args) && echoFlags.MatchString(args[flags]) {
		flags++
	}
	text := strings.Join(args[flags:], " ")
	if hasFlag(args[:flags], 'e') {
		text, _, _ = expand.Format(&expand.Config{}, text, nil) // With no arguments it only reads escapes, which cannot fail.
	}
	if hasFlag(args[:flags], 'n') {
		return text
	}
	return text + "\n"
}

// beyondStrings matches a conversion other than %s and %b: it could pad without bound, or take an unknown for zero.
var beyondStrings = regexp.MustCompile(`%[^sb%]`)

func (sh *shell) printf(args []string, io streams) {
	if len(args) > 2 && args[0] == "-v" {
		sh.set(args[1], string(computed), false)
		return
	}
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return
	}
	format, args := strings.ReplaceAll(args[0], "%d", "%s"), args[1:]
	for more := true; more && sh.spend(len(format)); {
		text, used, err := computed.line(), 0, error(nil)
		if !beyondStrings.MatchString(format) {
			text, used, err = expand.Format(&expand.Config{}, format, append([]string{}, args[:min(len(args), len(format))]...))
		}
		if err != nil {
			text = computed.line()
		}
		sh.print(io, text)
		args, more = args[used:], used > 0 && used < len(args)
	}
}
