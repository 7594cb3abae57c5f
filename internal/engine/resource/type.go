package resource

import (
	"context"
	"encoding/json"
	"fmt"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/step"
)

// Handler is one type's work on one resource during one invocation.
type Handler interface {
	// Read returns the live model, normalised, or nil when the resource does not exist. Settings that AWS does not
	// hold are taken from the declared model.
	Read(context.Context) (any, error)
	Create() step.Plan
	Update() step.Plan
	Delete() step.Plan
	// Undo puts back what an unfinished operation raised, suspended or set to drain. It runs after a failure, before a
	// release, and when the steward finds an operation abandoned.
	Undo() step.Plan
}

// Op is an operation with its type's model M and memo N.
type Op[M, N any] struct {
	*Session
	// Model is what is declared and Previous what was, both normalised. They are equal except in an update.
	Model, Previous *M
	// Memo is stored with the record at every Save, and passes from each operation to the next.
	Memo *N
}

// Definition describes a type with model M and memo N.
type Definition[M, N any] struct {
	// Name is the last part of the type's name.
	Name string
	// Normalize brings a model to the one spelling of its meaning: short names for ARNs, defaults filled in. It keeps
	// the order of lists, and copes with a model that holds only the identifier.
	Normalize func(*M)
	// Check, when set, applies the rules across the properties of a normalised model.
	Check func(*M) []schema.Problem
	// CheckStrict, when set, applies rules that a resource made by an earlier version may break. Its rollback must still be
	// accepted, so the handler applies them itself.
	CheckStrict func(*M) []schema.Problem
	// Restores says that an update puts back a resource that has gone from AWS, where another type answers NotFound.
	Restores bool
	// Handle returns the handler of an operation.
	Handle func(Op[M, N]) Handler
}

// Type is a Definition with its type parameters hidden.
type Type interface {
	// TypeName is the last part of the type's name.
	TypeName() string
	check(props map[string]any, strict bool) []schema.Problem
	restores() bool
	meaning(props map[string]any) (map[string]any, error)
	handler(s *Session, props, previous map[string]any) (Handler, error)
}

// TypeName implements Type.
func (d Definition[M, N]) TypeName() string { return d.Name }

func (d Definition[M, N]) restores() bool { return d.Restores }

// Decode returns the normalised model of declared properties, such as a record's.
func (d Definition[M, N]) Decode(props map[string]any) (*M, error) {
	return Decode(d.Name, d.Normalize, props)
}

// Decode is Definition.Decode for a type's own handler, which cannot refer to its Definition.
func Decode[M any](name string, normalize func(*M), props map[string]any) (*M, error) {
	s, _ := schema.For(name)
	model := new(M)
	if err := convert(s.Canonical(props), model); err != nil {
		return nil, fault.Invalid("the properties of %s cannot be read: %v", name, err)
	}
	normalize(model)
	return model, nil
}

func (d Definition[M, N]) check(props map[string]any, strict bool) []schema.Problem {
	model, err := d.Decode(props)
	if err != nil {
		return []schema.Problem{{Cause: err.Error()}}
	}
	var problems []schema.Problem
	if d.Check != nil {
		problems = d.Check(model)
	}
	if strict && d.CheckStrict != nil {
		problems = append(problems, d.CheckStrict(model)...)
	}
	return problems
}

func (d Definition[M, N]) meaning(props map[string]any) (map[string]any, error) {
	model, err := d.Decode(props)
	if err != nil {
		return nil, err
	}
	return toProperties(model)
}

func (d Definition[M, N]) handler(s *Session, props, previous map[string]any) (Handler, error) {
	op := Op[M, N]{Session: s, Memo: new(N)}
	var err error
	if op.Model, err = d.Decode(props); err != nil {
		return nil, err
	}
	if op.Previous = op.Model; previous != nil {
		if op.Previous, err = d.Decode(previous); err != nil {
			return nil, err
		}
	}
	if memo := s.Record().Memo; len(memo) > 0 {
		if err := json.Unmarshal(memo, op.Memo); err != nil {
			return nil, fault.New(fault.Internal, "the ledger record of %s is damaged: %v", s.ID, err)
		}
	}
	s.memo = op.Memo
	return d.Handle(op), nil
}

// Check returns what is wrong with properties, without asking AWS.
func Check(t Type, props map[string]any) []schema.Problem { return problemsOf(t, props, false) }

// CheckStrict is Check for properties that are about to be deployed: see Definition.CheckStrict.
func CheckStrict(t Type, props map[string]any) []schema.Problem { return problemsOf(t, props, true) }

func problemsOf(t Type, props map[string]any, strict bool) []schema.Problem {
	s, _ := schema.For(t.TypeName())
	if problems := s.Validate(props); len(problems) > 0 {
		return problems
	}
	return t.check(props, strict)
}

// Problem returns a problem at a path, for a Definition's Check.
func Problem(cause string, path ...string) schema.Problem {
	return schema.Problem{Path: path, Cause: cause}
}

// Recast copies between types whose fields have the same names, such as a model and the SDK's input.
func Recast[To any](from any) To {
	var to To
	if err := convert(from, &to); err != nil {
		// Both types are fixed at the call, so no input can cause this.
		panic(fmt.Errorf("%T does not have the shape of %T: %w", from, to, err))
	}
	return to
}

func convert(from, to any) error {
	raw, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(raw, to)
}
