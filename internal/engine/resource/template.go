package resource

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/cfn"
)

// Template is a stack's resources as its template declares them, by logical id. A template may hold secrets, so nothing
// of its properties leaves this file.
type Template map[string]Declaration

// Declaration is one resource of a template.
type Declaration struct {
	Type string
	// DeletionPolicy is "" where there is none, and also where a function gives it: that could be any.
	DeletionPolicy string
	// Deletes and DeletesReplaced say that its DeletionPolicy and its UpdateReplacePolicy are sure not to retain it.
	Deletes, DeletesReplaced bool
	// Conditional says that it has a Condition, and so need not be in the stack.
	Conditional bool

	// words are the keys and values of its properties.
	words []string
	// constraints are the expressions of its PlacementConstraints. anyConstraint says that a function gives one.
	constraints   []string
	anyConstraint bool
}

// Retained reports whether CloudFormation is sure to leave the resource in AWS when an update removes it.
func (d Declaration) Retained() bool { return cfn.Retains(d.DeletionPolicy) }

// Mentions reports whether its properties hold the logical id or name: alone, as in Ref, or within GetAtt, Sub or an ARN.
func (d Declaration) Mentions(name string) bool {
	return name != "" && slices.ContainsFunc(d.words, func(word string) bool {
		return word == name || strings.HasPrefix(word, name+".") || strings.HasSuffix(word, "/"+name) ||
			strings.Contains(word, "${"+name+"}") || strings.Contains(word, "${"+name+".")
	})
}

// LacksConstraint reports whether a service is sure not to be declared with the placement constraint.
func (d Declaration) LacksConstraint(expression string) bool {
	return d.Type != "" && !d.anyConstraint && !slices.Contains(d.constraints, strings.TrimSpace(expression))
}

// StackTemplate returns the template of the resource's stack, after transforms. It is nil outside a stack, and where it
// cannot be parsed.
//
// During an update it may be the old template or the new one: the CloudFormation API Reference, GetTemplate, does not
// say. A logical id that only one of them has tells which it is.
func (s *Session) StackTemplate(ctx context.Context) (Template, error) {
	var err error
	if s.Owner.StackID != "" && s.template == nil {
		s.template, err = readTemplate(ctx, s.API, s.Owner.StackID)
	}
	return s.template, err
}

// DeletesPredecessor reports whether the resource that a create replaces is sure to be deleted, and not retained or released.
func (s *Session) DeletesPredecessor(ctx context.Context) (bool, error) {
	items, err := s.Predecessors(ctx)
	if err != nil || len(items) == 0 || items[0].Value.Releases() {
		return false, err
	}
	template, err := s.StackTemplate(ctx)
	declaration, declared := template[s.Owner.LogicalID]
	return err == nil && (!declared || declaration.DeletesReplaced), err
}

func readTemplate(ctx context.Context, api *awsapi.Clients, stackID string) (Template, error) {
	body, err := cfnstack.Template(ctx, api, stackID)
	return parseTemplate([]byte(body)), err
}

// parseTemplate drops the parser's errors, which quote the text.
func parseTemplate(body []byte) Template {
	// JSON has escapes that YAML lacks, such as \/.
	var document any
	if json.Unmarshal(body, &document) == nil {
		body, _ = yaml.Marshal(document)
	}
	var root struct {
		Resources map[string]yaml.Node `yaml:"Resources"`
	}
	if yaml.Unmarshal(body, &root) != nil || len(root.Resources) == 0 {
		return nil
	}
	template := Template{}
	for id, node := range root.Resources {
		var members map[string]yaml.Node
		if node.Decode(&members) != nil {
			continue // Fn::ForEach or Fn::Transform, in a template that has not been processed.
		}
		_, conditional := members["Condition"]
		properties := members["Properties"]
		constraints, known := constraintsOf(properties)
		template[id] = Declaration{
			Type: literal(members["Type"]), DeletionPolicy: literal(members["DeletionPolicy"]), Conditional: conditional,
			Deletes: deletes(members["DeletionPolicy"]), DeletesReplaced: deletes(members["UpdateReplacePolicy"]),
			words: scalars(&properties, map[*yaml.Node]bool{}), constraints: constraints, anyConstraint: !known,
		}
	}
	return template
}

func constraintsOf(properties yaml.Node) (expressions []string, known bool) {
	var service struct {
		Constraints yaml.Node `yaml:"PlacementConstraints"`
	}
	if properties.Decode(&service) != nil {
		return nil, false
	}
	if service.Constraints.IsZero() {
		return nil, true
	}
	var list []map[string]yaml.Node
	if service.Constraints.ShortTag() != "!!seq" || service.Constraints.Decode(&list) != nil {
		return nil, false
	}
	for _, constraint := range list {
		expression := literal(constraint["Expression"])
		if expression == "" && literal(constraint["Type"]) != "distinctInstance" {
			return nil, false
		}
		expressions = append(expressions, strings.TrimSpace(expression))
	}
	return expressions, true
}

func deletes(policy yaml.Node) bool { return policy.IsZero() || literal(policy) == "Delete" }

// literal returns a plain string, and "" for a function.
func literal(node yaml.Node) string {
	if node.Alias != nil {
		node = *node.Alias
	}
	if node.ShortTag() != "!!str" {
		return ""
	}
	return node.Value
}

func scalars(node *yaml.Node, seen map[*yaml.Node]bool) []string {
	if node == nil || seen[node] {
		return nil
	}
	if seen[node] = true; node.Kind == yaml.ScalarNode {
		return []string{node.Value}
	}
	all := scalars(node.Alias, seen)
	for _, child := range node.Content {
		all = append(all, scalars(child, seen)...)
	}
	return all
}
