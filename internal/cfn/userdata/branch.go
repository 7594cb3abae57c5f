package userdata

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// status is how a command ends, in rising order of doubt.
type status int

const (
	succeeded status = iota
	failed
	// presumed is a command that is meant to succeed, as in "mkdir a && b". It counts as maybe where the script asks.
	presumed
	maybe
)

func nothing() status { return succeeded }

func statusOf(holds bool) status {
	if holds {
		return succeeded
	}
	return failed
}

func (s status) tested() status {
	if s == presumed {
		return maybe
	}
	return s
}

func (s status) negated() status {
	if s >= presumed {
		return maybe
	}
	return statusOf(s == failed)
}

// jump is why statements are being skipped. Each kind reaches further than the one before.
type jump int

const (
	none jump = iota
	continueLoop
	breakLoop
	returns
	exits
	// abort is an exit with an error.
	abort
)

// state is what a branch can change.
type state struct {
	files map[string]string
	vars  map[string]variable
	dir   string
	jump  jump
}

func (sh *shell) state() state { return state{sh.files, sh.vars, sh.dir, sh.jump} }

func (sh *shell) restore(s state) {
	sh.files, sh.vars, sh.dir, sh.jump = s.files, s.vars, s.dir, s.jump
}

// branch follows both ways where the condition is not known, and keeps what they agree on. A way that ends in an error
// is taken not to happen.
func (sh *shell) branch(condition status, then, otherwise func() status) status {
	switch {
	case condition == succeeded || condition == presumed:
		return then()
	case condition == failed:
		return otherwise()
	case !sh.spend(stepCost * (len(sh.files) + len(sh.vars)) / 4):
		return maybe
	}
	before := state{maps.Clone(sh.files), maps.Clone(sh.vars), sh.dir, sh.jump}
	first := then()
	other := sh.state()
	sh.restore(before)
	second := otherwise()
	if other.jump < sh.jump {
		further := sh.state()
		sh.restore(other)
		other = further
	}
	if other.jump == sh.jump {
		sh.merge(other)
	} else if other.jump != abort {
		sh.jumped = append(sh.jumped, other)
	}
	if first != second {
		return maybe
	}
	return first
}

// until runs statements that a jump of this reach ends, and joins the branches that took one.
func (sh *shell) until(reach jump, run func() status) status {
	earlier := len(sh.jumped)
	result := run()
	inside := slices.Clone(sh.jumped[earlier:])
	sh.jumped = sh.jumped[:earlier]
	for _, s := range inside {
		if sh.spend(stepCost) && s.jump <= reach {
			sh.merge(s)
			sh.jump, result = min(sh.jump, s.jump), maybe
		} else {
			sh.jumped = append(sh.jumped, s)
		}
	}
	if sh.jump <= reach {
		sh.jump = none
	}
	return result
}

func (sh *shell) merge(other state) {
	for name := range sh.files {
		other.files[name] += ""
	}
	for name, text := range other.files {
		if text != sh.files[name] && sh.spend(parseCost*(len(text)+len(sh.files[name]))) {
			sh.files[name] = eitherFile(sh.files[name], text)
		}
	}
	for name, v := range sh.vars {
		other.vars[name] = variable{other.vars[name].value, other.vars[name].exported || v.exported}
	}
	for name, v := range other.vars {
		sh.vars[name] = variable{eitherValue(v.value, sh.vars[name].value), v.exported}
	}
	sh.dir = eitherValue(sh.dir, other.dir)
}

func (sh *shell) ifClause(c *syntax.IfClause, io streams) status {
	if c == nil {
		return succeeded
	}
	return sh.branch(sh.statements(c.Cond, io).tested(),
		func() status { return sh.statements(c.Then, io) },
		func() status { return sh.ifClause(c.Else, io) })
}

func (sh *shell) caseItems(word string, items []*syntax.CaseItem, io streams) status {
	if len(items) == 0 {
		return succeeded
	}
	matched := failed
	for _, pattern := range items[0].Patterns {
		if result := matches(word, sh.literal(pattern)); matched != succeeded && result != failed {
			matched = result
		}
	}
	return sh.branch(matched,
		func() status { return sh.statements(items[0].Stmts, io) },
		func() status { return sh.caseItems(word, items[1:], io) })
}

func matches(word, pattern string) status {
	matched, err := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00"))
	if pattern != "*" && (err != nil || !known(word, pattern) || strings.Contains(pattern, "[!")) {
		return maybe
	}
	return statusOf(matched)
}

// repeat follows a loop of unknown length. The second round shows what the first one's assignments lead to.
func (sh *shell) repeat(condition func() status, body []*syntax.Stmt, io streams) status {
	for range 2 {
		if sh.jump == none {
			sh.branch(condition(), func() status { return sh.round(body, io) }, nothing)
		}
	}
	return presumed
}

func (sh *shell) round(body []*syntax.Stmt, io streams) status {
	return sh.until(continueLoop, func() status { return sh.statements(body, io) })
}

func (sh *shell) whileClause(c *syntax.WhileClause, io streams) status {
	return sh.repeat(func() status {
		if c.Until {
			return sh.statements(c.Cond, io).negated()
		}
		return sh.statements(c.Cond, io).tested()
	}, c.Do, io)
}

func (sh *shell) forClause(c *syntax.ForClause, io streams) status {
	words, listed := c.Loop.(*syntax.WordIter)
	if !listed {
		sh.forgetNamesIn(c.Loop)
		return sh.repeat(func() status { return maybe }, c.Do, io)
	}
	values := sh.args
	if words.InPos.IsValid() {
		values = sh.fields(words.Items)
	}
	for _, value := range values {
		if sh.jump != none || !sh.spend(stepCost) {
			break
		}
		if strings.ContainsAny(value, "*?") {
			value = string(computed)
		}
		sh.set(words.Name.Value, value, false)
		sh.round(c.Do, io)
	}
	return presumed
}

// test decides comparisons of known strings. Files and numbers are the host's to decide.
func test(args []string) status {
	switch {
	case len(args) > 1 && args[0] == "!":
		return test(args[1:]).negated()
	case !known(args...):
	case len(args) <= 1:
		return statusOf(strings.Join(args, "") != "")
	case len(args) == 2 && (args[0] == "-z" || args[0] == "-n"):
		return statusOf((args[1] == "") == (args[0] == "-z"))
	case len(args) == 3 && slices.Contains([]string{"=", "==", "!="}, args[1]):
		return statusOf((args[0] == args[2]) == (args[1] != "!="))
	}
	return maybe
}

// testClause is test for [[ ]].
func (sh *shell) testClause(expression syntax.TestExpr) status {
	switch e := expression.(type) {
	case *syntax.Word:
		return test([]string{sh.literal(e)})
	case *syntax.ParenTest:
		return sh.testClause(e.X)
	case *syntax.UnaryTest:
		if e.Op == syntax.TsNot {
			return sh.testClause(e.X).negated()
		}
		if word, is := e.X.(*syntax.Word); is {
			return test([]string{e.Op.String(), sh.literal(word)})
		}
	case *syntax.BinaryTest:
		left, isWord := e.X.(*syntax.Word)
		right, areWords := e.Y.(*syntax.Word)
		if e.Op == syntax.AndTest || e.Op == syntax.OrTest {
			return combine(sh.testClause(e.X), sh.testClause(e.Y), statusOf(e.Op == syntax.OrTest))
		}
		if isWord && areWords && !strings.ContainsAny(sh.literal(right), "*?[") {
			return test([]string{sh.literal(left), e.Op.String(), sh.literal(right)})
		}
	}
	return maybe
}

// combine gives deciding if either status is that.
func combine(a, b, deciding status) status {
	if a == deciding || b == deciding {
		return deciding
	}
	return max(a, b)
}
