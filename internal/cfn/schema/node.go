package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Node describes one value, with references resolved. Its methods accept a nil node, which stands for a value
// that the schema does not know.
type Node struct {
	Type        string
	Description string
	Default     any
	Properties  Properties
	Required    []string
	Items       *Node

	Minimum, Maximum     *float64
	MinItems, MaxItems   *int
	MinLength, MaxLength *int
	AdditionalProperties *bool
	InsertionOrder       *bool
	Pattern              string
	// Shape says in words what Pattern accepts, apart from Choices.
	Shape string `json:"$comment"`
	// Choices holds the canonical spellings of a value that is accepted in any letter case.
	Choices []string `json:"-"`
	// Ref points to the definition that the node came from, if any.
	Ref string `json:"$ref"`

	commaSeparated bool
	// pattern compiles Pattern on first use.
	pattern func() *regexp.Regexp
}

// Property is a named member of an object.
type Property struct {
	Name string
	*Node
}

// Properties holds an object's members in the order of the file, which is the order of the reference docs.
type Properties []Property

// UnmarshalJSON implements json.Unmarshaler.
func (p *Properties) UnmarshalJSON(data []byte) error {
	decoder := strictDecoder(data)
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		node := new(Node)
		if err := decoder.Decode(node); err != nil {
			return err
		}
		*p = append(*p, Property{fmt.Sprint(name), node})
	}
	return nil
}

// strictDecoder refuses keywords that Node lacks, which Validate would silently not apply.
func strictDecoder(data []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder
}

// Property returns the member with this name, or nil.
func (n *Node) Property(name string) *Node {
	if n == nil {
		return nil
	}
	for _, property := range n.Properties {
		if property.Name == name {
			return property.Node
		}
	}
	return nil
}

// Element returns an array's item, and any other node itself.
func (n *Node) Element() *Node {
	if n != nil && n.Items != nil {
		return n.Items
	}
	return n
}

// Definition returns the name of the definition that the node came from, or "".
func (n *Node) Definition() string {
	return strings.TrimPrefix(n.Ref, "#/definitions/")
}

// link replaces each reference by its definition, keeping the description given where it is used.
func (n *Node) link(definitions map[string]*Node) error {
	if n.Ref != "" {
		definition, ok := definitions[n.Definition()]
		if !ok {
			return fmt.Errorf("%s is not defined", n.Ref)
		}
		ref, description := n.Ref, n.Description
		*n = *definition
		n.Ref, n.Description = ref, description
	}
	if closed := n.AdditionalProperties != nil && !*n.AdditionalProperties; kindNames[n.Type] == "" || n.is("object") != closed {
		return fmt.Errorf("%q needs a known type, and additionalProperties: false if it is an object", n.Description)
	}
	n.Choices, n.commaSeparated = choices(n.Pattern)
	n.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(n.Pattern) })
	if n.Items != nil {
		return n.Items.link(definitions)
	}
	for _, property := range n.Properties {
		if err := property.link(definitions); err != nil {
			return err
		}
	}
	return nil
}

// choices returns the plain words of a pattern (?i)^(A|B|...), and whether a comma-separated list may follow.
func choices(pattern string) (words []string, commaSeparated bool) {
	rest, ok := strings.CutPrefix(pattern, "(?i)^(")
	if !ok {
		return nil, false
	}
	group, rest, _ := strings.Cut(rest, ")")
	for word := range strings.SplitSeq(group, "|") {
		if !strings.ContainsAny(word, "[.+*") {
			words = append(words, strings.ReplaceAll(word, `\`, ""))
		}
	}
	return words, strings.HasPrefix(rest, "(,")
}
