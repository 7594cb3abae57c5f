package userdata

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// mostBraces bounds the brace expansions in one word, whose results multiply.
const mostBraces = 8

// dropComputed makes an unknown of each expansion that cuts or calculates: it could lose an unknown in its operand, or
// grow without bound.
func dropComputed(file *syntax.File) {
	drop := func(parts []syntax.WordPart) {
		for i, part := range parts {
			if !plain(part) {
				parts[i] = &syntax.Lit{Value: string(computed)}
			}
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Word:
			drop(n.Parts)
		case *syntax.DblQuoted:
			drop(n.Parts)
		}
		return true
	})
}

func plain(part syntax.WordPart) bool {
	switch p := part.(type) {
	case *syntax.ParamExp:
		defaults := p.Exp == nil || slices.Contains([]string{"-", "=", "?", "+"}, strings.TrimPrefix(p.Exp.Op.String(), ":"))
		return defaults && p.Param != nil && !p.Excl && !p.Length && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Names == 0
	case *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst:
		return true
	}
	return false
}

func (sh *shell) expansion() *expand.Config {
	return &expand.Config{Env: environment{sh}, CmdSubst: func(w io.Writer, c *syntax.CmdSubst) error {
		text := sh.output(c.Stmts, "")
		if len(c.Stmts) == 1 && c.Stmts[0].Cmd == nil { // $(<file)
			text = string(computed)
		}
		_, err := io.WriteString(w, text)
		return err
	}}
}

func (sh *shell) fields(words []*syntax.Word) (fields []string) {
	for _, word := range words {
		braces := 0
		for _, part := range word.Parts {
			if literal, is := part.(*syntax.Lit); is {
				braces += strings.Count(literal.Value, "{")
			}
		}
		if braces > mostBraces || !sh.spend(size(word)) {
			fields = append(fields, string(computed))
			continue
		}
		for field, err := range expand.FieldsSeq(sh.expansion(), word) {
			if err != nil || !sh.spend(len(field)+stepCost/8) {
				return append(fields, string(computed))
			}
			fields = append(fields, field)
		}
	}
	return fields
}

// size is the length of a word's source, as far as the parts that dropComputed has left can tell.
func size(word *syntax.Word) int {
	bytes := 0
	for _, part := range word.Parts {
		bytes += int(part.End().Offset()-part.Pos().Offset()) + 1
	}
	return bytes
}

var escaped = regexp.MustCompile(`\\(.)`)

// literal expands a word that is not split, such as the value of an assignment.
func (sh *shell) literal(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	bare := &syntax.Word{Parts: slices.Clone(word.Parts)}
	for i, part := range bare.Parts {
		if literal, is := part.(*syntax.Lit); is { // expand.Literal leaves backslashes in.
			bare.Parts[i] = &syntax.SglQuoted{Value: escaped.ReplaceAllString(literal.Value, "$1")}
		}
	}
	text, err := expand.Literal(sh.expansion(), bare)
	if err != nil || !sh.spend(size(word)) {
		return string(computed)
	}
	return text
}

var leadingTabs = regexp.MustCompile(`(?m)^\t+`)

// document expands a here-document, unless any of its delimiter is quoted.
func (sh *shell) document(r *syntax.Redirect) string {
	if r.Hdoc == nil || !sh.spend(size(r.Hdoc)) {
		return ""
	}
	text := r.Hdoc.Lit()
	if delimiter := r.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) {
		var err error
		if text, err = expand.Document(sh.expansion(), r.Hdoc); err != nil {
			return computed.line()
		}
	}
	if r.Op == syntax.DashHdoc {
		return leadingTabs.ReplaceAllString(text, "")
	}
	return text
}

func (sh *shell) set(name, value string, export bool) {
	sh.vars[name] = variable{value, export || sh.exportsAll || sh.vars[name].exported}
}

func (sh *shell) assign(a *syntax.Assign, export bool) {
	value := sh.literal(a.Value)
	switch {
	case a.Array != nil || a.Index != nil:
		value = string(computed)
	case a.Naked || a.Append:
		value = environment{sh}.Get(a.Name.Value).String() + value
	}
	sh.set(a.Name.Value, value, export)
}

// declare is export, local and their like.
func (sh *shell) declare(c *syntax.DeclClause) {
	export := c.Variant.Value == "export"
	for _, a := range c.Args {
		if a.Name == nil {
			word := sh.literal(a.Value)
			export = export || strings.HasPrefix(word, "-") && strings.Contains(word, "x")
			if name, value, assigns := strings.Cut(word, "="); assigns {
				sh.set(name, value, export)
			}
			sh.sourced = sh.sourced || !known(word)
			continue
		}
		if _, hides := sh.hidden[a.Name.Value]; !hides && sh.hidden != nil && c.Variant.Value == "local" {
			sh.hidden[a.Name.Value] = sh.vars[a.Name.Value]
		}
		sh.assign(a, export)
	}
}

// forgetNamesIn makes unknowns of the variables that arithmetic may change.
func (sh *shell) forgetNamesIn(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if literal, is := node.(*syntax.Lit); is && syntax.ValidName(literal.Value) {
			sh.set(literal.Value, string(computed), false)
		}
		return sh.spend(stepCost / 8)
	})
}

// environment shows a shell's variables to the package expand.
type environment struct{ *shell }

// fromSystem matches the variables that a script has without setting them. "HOME name" is how expand asks for ~name.
var fromSystem = regexp.MustCompile(`^([?$!0_-]|HOME.*|HOSTNAME|HOSTTYPE|MACHTYPE|OSTYPE|PATH|USER|E?UID|SHELL|RANDOM|SECONDS|BASH.*|INSTANCE_ID)$`)

func (e environment) Get(name string) expand.Variable {
	v, set := e.vars[name]
	position, err := strconv.Atoi(name)
	switch {
	case name == "@" || name == "*":
		if e.spend(len(strings.Join(e.args, " ")) + stepCost/8*len(e.args)) {
			return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, e.args...)}
		}
	case name == "#":
		v.value = strconv.Itoa(len(e.args))
	case name == "PWD":
		v.value = e.dir
	case err == nil && position > 0 && position <= len(e.args):
		v.value = e.args[position-1]
	case set:
	case name != "IFS" && (e.sourced || fromSystem.MatchString(name)):
		v.value = string(computed)
	default:
		return expand.Variable{}
	}
	if !e.spend(len(v.value) * parseCost) {
		v.value = string(tooLarge)
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: v.value}
}

func (e environment) Set(name string, v expand.Variable) error {
	e.set(name, v.String(), false)
	return nil
}

func (environment) Each(func(string, expand.Variable) bool) {}
