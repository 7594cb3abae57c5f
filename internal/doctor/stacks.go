package doctor

import (
	"cmp"
	"encoding/json"
	"strings"

	"cfn-ecs-capacity/internal/cfn"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/inventory/redact"
)

// The native types, and this project's without their namespace.
const (
	clusterType        = "AWS::ECS::Cluster"
	associationsType   = "AWS::ECS::ClusterCapacityProviderAssociations"
	nativeGroupType    = "AWS::AutoScaling::AutoScalingGroup"
	nativeProviderType = "AWS::ECS::CapacityProvider"
	targetType         = "AWS::ApplicationAutoScaling::ScalableTarget"
	policyType         = "AWS::ApplicationAutoScaling::ScalingPolicy"

	ourGroup       = "AutoScalingGroup"
	ourProvider    = "CapacityProvider"
	ourAssociation = "ClusterCapacityProvider"
	ourScaling     = "ServiceAutoScaling"
)

type stackIndex struct {
	stackByID map[string]*stack
	// resources has every stack's, in order. holders has them by type and physical id.
	resources []*held
	holders   map[[2]string][]*held
	exports   map[string]string
	// deleters is worked out when a rule first asks for it.
	deleters *deleters
}

type stack struct {
	*inventory.Stack
	root      *stack
	resources map[string]*held
	// scope and bodies are those of its template, once that has been opened. referred collects the resources that an
	// evaluation reads.
	opened   bool
	scope    *template.Scope
	bodies   map[string]any
	referred []*held
}

// held is a resource of a stack.
type held struct {
	*inventory.Resource
	stack *stack
}

func (a *account) indexStacks() {
	a.stackIndex = stackIndex{stackByID: map[string]*stack{}, holders: map[[2]string][]*held{}, exports: map[string]string{}}
	for i := range a.Stacks {
		s := &stack{Stack: &a.Stacks[i], resources: map[string]*held{}}
		a.stackByID[s.ID] = s
		for j, r := range s.Resources {
			if r.Status == "DELETE_COMPLETE" || r.Status == "DELETE_SKIPPED" {
				continue
			}
			h, key := &held{&s.Resources[j], s}, [2]string{r.Type, r.PhysicalID}
			if ours, is := template.SchemaOf(r.Type); is {
				key[0] = ours.Name
			} else if strings.HasPrefix(r.Type, "AWS::ECS::") {
				key[1] = shortName(r.PhysicalID)
			}
			s.resources[r.LogicalID], a.resources, a.holders[key] = h, append(a.resources, h), append(a.holders[key], h)
		}
	}
	for _, s := range a.stackByID {
		s.root = cmp.Or(a.stackByID[s.RootID], s)
	}
	for _, e := range a.Exports {
		a.exports[e.Name] = e.Value
	}
}

// holder returns the resource with this type and physical id, or nil.
func (a *account) holder(typeName, id string) *held {
	if all := a.holders[[2]string{typeName, id}]; len(all) > 0 {
		return all[0]
	}
	return nil
}

func (s *stack) changing() bool {
	return s != nil && (strings.HasSuffix(s.Status, "_IN_PROGRESS") || strings.HasSuffix(s.root.Status, "_IN_PROGRESS"))
}

func (h *held) changing() bool { return h != nil && h.stack.changing() }

func (h *held) String() string { return h.LogicalID + " of the stack " + h.stack.Name }

// declared returns the resource as its stack's template has it, or nil if that is not known.
func (c *check) declared(h *held) *template.Resource {
	s := h.stack
	if !c.knows(inventory.PartTemplates, s.Name) {
		return nil
	}
	if !s.opened {
		s.opened, s.scope = true, c.open(s)
	}
	if s.scope != nil {
		if r := s.scope.Template().Resource(h.LogicalID); r != nil {
			return r
		}
	}
	// The template of an update no longer has what that removes.
	if s.scope == nil || !s.changing() {
		c.cannotEvaluate(h)
	}
	return nil
}

func (c *check) cannotEvaluate(h *held) {
	c.missed[inventory.Unknown{Part: inventory.PartTemplates, Of: h.stack.Name, Reason: "cannot be evaluated"}] = true
}

// open returns nil for a template that cannot be bound.
func (a *account) open(s *stack) *template.Scope {
	var sections struct{ Resources map[string]any }
	parsed, err := template.Parse(s.Name, s.Template)
	if err != nil || json.Unmarshal(s.Template, &sections) != nil {
		return nil
	}
	s.bodies = sections.Resources
	values, store := map[string]string{}, map[string]string{}
	for _, p := range s.Parameters {
		if values[p.Key] = p.Value; p.Resolved != "" {
			store[p.Value] = p.Resolved
		}
	}
	scope, _ := parsed.Bind(template.Environment{
		Region: a.Region, AccountID: a.Account, StackName: s.Name, StackID: s.ID, Parameters: values, Store: store,
		Import:      func(name string) (string, error) { return cmp.Or(a.exports[name], redact.Hidden), nil },
		StackOutput: func(string, string) (string, error) { return redact.Hidden, nil },
		Attribute:   func(id, name string) (any, error) { return a.attribute(s, id, name), nil },
	})
	return scope
}

// attribute knows a Ref, and the outputs of a nested stack.
func (a *account) attribute(s *stack, id, name string) string {
	h := s.resources[id]
	if h == nil {
		return redact.Hidden
	}
	if s.referred = append(s.referred, h); name == "" {
		return h.PhysicalID
	}
	if nested := a.stackByID[h.PhysicalID]; nested != nil {
		for _, o := range nested.Outputs {
			if name == "Outputs."+o.Key {
				return o.Value
			}
		}
	}
	return redact.Hidden
}

// properties returns a resource's properties and the resources that they refer to, or nil if they are not known.
func (c *check) properties(h *held) (map[string]any, []*held) {
	r := c.declared(h)
	if r == nil {
		return nil, nil
	}
	h.stack.referred = nil
	properties, err := h.stack.scope.Properties(r)
	if err != nil {
		c.cannotEvaluate(h)
	}
	return properties, h.stack.referred
}

// deletedWithStack is false for a resource that is retained, or of which that is not known.
func (c *check) deletedWithStack(h *held) bool {
	r := c.declared(h)
	if r == nil {
		return false
	}
	policy, err := h.stack.scope.Policy(r, "DeletionPolicy")
	if err != nil {
		c.cannotEvaluate(h)
	}
	return err == nil && !cfn.Retains(policy)
}

// texts returns all the strings in a decoded value.
func texts(value any) (found []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			found = append(found, texts(item)...)
		}
	case map[string]any:
		for _, item := range value {
			found = append(found, texts(item)...)
		}
	}
	return found
}
