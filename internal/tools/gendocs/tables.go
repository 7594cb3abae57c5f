package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/schema"
)

const header = "| Property | Type | Default | Meaning |\n|---|---|---|---|\n"

// A page collects one type's tables. Each shape gets one table, after the first table that uses it.
type page struct {
	schema *schema.Schema
	text   strings.Builder
	seen   map[string]bool
}

func tables(s *schema.Schema) string {
	p := &page{schema: s, seen: map[string]bool{}}
	p.table("## Properties", s.Root, nil)
	p.returnValues()
	return p.text.String()
}

func (p *page) table(title string, object *schema.Node, path []string) {
	p.text.WriteString("\n" + title + "\n\n" + header)
	for _, property := range object.Properties {
		if len(path) > 0 || !slices.Contains(p.schema.ReadOnly, property.Name) {
			p.row(object, property, slices.Concat(path, []string{property.Name}))
		}
	}
	for _, property := range object.Properties {
		shape := property.Element()
		if shape.Type == "object" && !p.seen[shape.Definition()] {
			p.seen[shape.Definition()] = true
			p.table("### "+shape.Definition(), shape, slices.Concat(path, []string{property.Name}))
		}
	}
}

func (p *page) row(object *schema.Node, property schema.Property, path []string) {
	fallback := ""
	switch {
	case slices.Contains(object.Required, property.Name):
		fallback = "*required*"
	case property.Default != nil:
		fallback = fmt.Sprintf("`%v`", property.Default)
	}
	meaning := escape.Replace(property.Description)
	if slices.ContainsFunc(p.schema.CreateOnlyPaths, func(other []string) bool { return slices.Equal(other, path) }) {
		meaning += " **A change replaces the resource.**"
	}
	fmt.Fprintf(&p.text, "| `%s` | %s | %s | %s |\n", property.Name, kind(property.Node), fallback, meaning)
}

func (p *page) returnValues() {
	fmt.Fprintf(&p.text, "\n## Return values\n\n`Ref` gives `%s`.\n\n", strings.Join(p.schema.Identifier, "|"))
	if len(p.schema.ReadOnly) == 0 {
		return
	}
	p.text.WriteString("| `Fn::GetAtt` | Type | Meaning |\n|---|---|---|\n")
	for _, name := range p.schema.ReadOnly {
		node := p.schema.Root.Property(name)
		fmt.Fprintf(&p.text, "| `%s` | %s | %s |\n", name, kind(node), escape.Replace(node.Description))
	}
	p.text.WriteString("\n")
}

var escape = strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;")

func kind(node *schema.Node) string {
	switch {
	case node.Type == "array" && node.MaxItems != nil:
		return fmt.Sprintf("list (up to %d) of %s", *node.MaxItems, kind(node.Items))
	case node.Type == "array":
		return "list of " + kind(node.Items)
	case node.Type == "object":
		return fmt.Sprintf("[%s](#%s)", node.Definition(), strings.ToLower(node.Definition()))
	case len(node.Offered()) > 0 && node.Shape != "":
		return "`" + strings.Join(node.Offered(), "`, `") + "` or " + node.Shape
	case len(node.Offered()) > 0:
		return "`" + strings.Join(node.Offered(), "`, `") + "`"
	default:
		return node.Type + bounds(node)
	}
}

// bounds leaves out the limits of a 32-bit integer, which tell a reader nothing.
func bounds(node *schema.Node) string {
	switch {
	case node.Minimum == nil || *node.Minimum <= -math.MaxInt32:
		return ""
	case node.Maximum == nil || *node.Maximum >= math.MaxInt32:
		return fmt.Sprintf(", from %.0f", *node.Minimum)
	default:
		return fmt.Sprintf(", %.0f to %.0f", *node.Minimum, *node.Maximum)
	}
}
