package userdata

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shell follows a script for its effect on the host's files. It starts no program and opens no file.
type shell struct {
	*host
	dir       string
	vars      map[string]variable
	args      []string
	functions map[string]*syntax.Stmt
	// hidden has the variables that the running function's local ones hide.
	hidden map[string]variable
	// exportsAll is set -a. sourced says that a file from elsewhere may have set any variable.
	exportsAll, sourced bool

	// jump is set while statements are skipped, and jumped has the branches that may have left early.
	jump   jump
	jumped []state
}

type variable struct {
	value    string
	exported bool
}

// streams are a command's standard input, as text, and the file that takes its standard output.
type streams struct{ in, out string }

func (h *host) newShell() *shell {
	return &shell{host: h, dir: "/", vars: map[string]variable{}, functions: map[string]*syntax.Stmt{}}
}

func (sh *shell) subshell(run func(*shell) status) status {
	if !sh.spend(stepCost * (len(sh.vars) + len(sh.functions)) / 8) {
		return maybe
	}
	sub := *sh
	sub.vars, sub.functions, sub.hidden, sub.jumped = maps.Clone(sh.vars), maps.Clone(sh.functions), nil, nil
	return sub.until(abort, func() status { return run(&sub) })
}

// child runs another program's shell, which has the exported variables alone.
func (sh *shell) child(text string, args []string, io streams) status {
	return sh.subshell(func(sub *shell) status {
		maps.DeleteFunc(sub.vars, func(_ string, v variable) bool { return !v.exported })
		sub.functions, sub.args, sub.exportsAll = map[string]*syntax.Stmt{}, args, false
		return sub.source(text, io)
	})
}

var shellShebang = regexp.MustCompile(`^#!.*\b(ba|da|k|z)?sh\b`)

// execute runs a file, which may be in another language.
func (sh *shell) execute(text string, args []string, io streams) status {
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "#!") && !shellShebang.MatchString(start) {
		sh.runUnseen(unseen)
		return presumed
	}
	return sh.child(text, args, io)
}

func (sh *shell) source(text string, io streams) status {
	if len(text) > MaxBytes {
		sh.spend(budget)
	}
	if !sh.spend(parseCost * len(text)) {
		return maybe
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		sh.runUnseen(unparsed)
		return maybe
	}
	if strings.Contains(text, "#"+string(undecided)) { // Lines of it were written under a condition.
		sh.runUnseen(undecided)
	}
	dropComputed(file)
	return sh.statements(file.Stmts, io)
}

func (sh *shell) statements(list []*syntax.Stmt, io streams) status {
	last := succeeded
	for _, s := range list {
		if sh.jump != none || sh.exhausted() {
			break
		}
		last = sh.statement(s, io)
	}
	return last
}

func (sh *shell) statement(s *syntax.Stmt, io streams) status {
	defer sh.leave()
	if !sh.enter() {
		return maybe
	}
	for _, r := range s.Redirs {
		io = sh.redirect(r, io)
	}
	result := sh.command(s.Cmd, io)
	if s.Negated {
		return result.negated()
	}
	return result
}

func (sh *shell) command(command syntax.Command, io streams) status {
	switch c := command.(type) {
	case *syntax.CallExpr:
		return sh.call(c, io)
	case *syntax.DeclClause:
		sh.declare(c)
	case *syntax.FuncDecl:
		if c.Name != nil {
			sh.functions[c.Name.Value] = c.Body
		}
	case *syntax.Block:
		return sh.statements(c.Stmts, io)
	case *syntax.Subshell:
		return sh.subshell(func(sub *shell) status { return sub.statements(c.Stmts, io) })
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return sh.statement(c.Stmt, io)
		}
	case *syntax.BinaryCmd:
		return sh.binary(c, io)
	case *syntax.IfClause:
		return sh.ifClause(c, io)
	case *syntax.CaseClause:
		return sh.caseItems(sh.literal(c.Word), c.Items, io)
	case *syntax.ForClause:
		return sh.until(breakLoop, func() status { return sh.forClause(c, io) })
	case *syntax.WhileClause:
		return sh.until(breakLoop, func() status { return sh.whileClause(c, io) })
	case *syntax.TestClause:
		return sh.testClause(c.X)
	case *syntax.ArithmCmd, *syntax.LetClause:
		sh.forgetNamesIn(c)
		return maybe
	}
	return succeeded
}

func (sh *shell) binary(c *syntax.BinaryCmd, io streams) status {
	second := func() status { return sh.statements([]*syntax.Stmt{c.Y}, io) }
	switch c.Op {
	case syntax.AndStmt:
		first := sh.statement(c.X, io)
		result := sh.branch(first, second, func() status { return failed })
		if first == presumed && result != failed {
			return max(result, presumed)
		}
		return result
	case syntax.OrStmt:
		return sh.branch(sh.statement(c.X, io), func() status { return presumed }, second)
	}
	io.in = sh.output([]*syntax.Stmt{c.X}, io.in)
	return sh.subshell(func(sub *shell) status { return sub.statement(c.Y, io) })
}

// output returns what statements print.
func (sh *shell) output(list []*syntax.Stmt, in string) string {
	sh.pipes++
	pipe := "|" + strconv.Itoa(sh.pipes)
	sh.subshell(func(sub *shell) status { return sub.statements(list, streams{in, pipe}) })
	defer delete(sh.files, pipe)
	return sh.files[pipe]
}

func (sh *shell) redirect(r *syntax.Redirect, io streams) streams {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		io.in = sh.document(r)
	case syntax.WordHdoc:
		io.in = sh.literal(r.Word) + "\n"
	case syntax.RdrIn:
		io.in = sh.read(sh.path(sh.literal(r.Word)))
	case syntax.DplOut:
		if to := r.Word.Lit(); (r.N == nil || r.N.Value == "1") && to != "1" {
			io.out = ""
		}
	case syntax.RdrOut, syntax.RdrClob, syntax.RdrAll, syntax.AppOut, syntax.AppAll:
		name := sh.path(sh.literal(r.Word))
		sh.write(name, "", r.Op == syntax.AppOut || r.Op == syntax.AppAll)
		if r.N == nil || r.N.Value == "1" {
			io.out = name
		} else if name == configFile && r.N.Value != "2" {
			sh.write(name, edited.line(), true)
		}
	default:
	}
	return io
}

func (sh *shell) path(name string) string { return resolve(sh.dir, name) }

func (sh *shell) print(io streams, text string) { sh.write(io.out, text, true) }

func (sh *shell) call(c *syntax.CallExpr, io streams) status {
	args := sh.fields(c.Args)
	if len(args) == 0 {
		for _, a := range c.Assigns {
			sh.assign(a, false)
		}
		if slices.ContainsFunc(c.Assigns, func(a *syntax.Assign) bool { return !known(sh.vars[a.Name.Value].value) }) {
			return maybe
		}
		return succeeded
	}
	if len(c.Assigns) > 0 {
		return sh.subshell(func(sub *shell) status {
			for _, a := range c.Assigns {
				sub.assign(a, true)
			}
			return sub.run(args, io)
		})
	}
	return sh.run(args, io)
}

// run takes a command whose words have been expanded.
func (sh *shell) run(args []string, io streams) status {
	defer sh.leave()
	if !sh.enter() || len(args) == 0 {
		return maybe
	}
	if body := sh.functions[args[0]]; body != nil {
		return sh.function(body, args[1:], io)
	}
	if result, is := sh.builtin(args[0], args[1:], io); is {
		return result
	}
	text, written := sh.files[sh.path(args[0])]
	if !strings.Contains(args[0], "/") {
		text, written = sh.onPath(args[0])
	}
	if written {
		return sh.execute(text, args[1:], io)
	}
	return sh.program(path.Base(args[0]), args[1:], io)
}

func (sh *shell) onPath(name string) (text string, written bool) {
	for _, folder := range []string{"/usr/local/sbin/", "/usr/local/bin/", "/usr/sbin/", "/usr/bin/"} {
		if text, written = sh.files[folder+name]; written {
			break
		}
	}
	return text, written
}

func (sh *shell) function(body *syntax.Stmt, args []string, io streams) status {
	outerArgs, outerHidden := sh.args, sh.hidden
	sh.args, sh.hidden = args, map[string]variable{}
	result := sh.until(returns, func() status { return sh.statement(body, io) })
	maps.Copy(sh.vars, sh.hidden)
	sh.args, sh.hidden = outerArgs, outerHidden
	return result
}
