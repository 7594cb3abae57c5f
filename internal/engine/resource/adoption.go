package resource

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/step"
)

// mostNamed bounds how many names a message lists.
const mostNamed = 3

// Adopter is the Handler of a type whose Create either makes something or takes it over.
type Adopter interface {
	// Adopts returns everything that an adoption takes over.
	Adopts(context.Context) ([]Adopted, error)
}

// Lister is the Handler of a type that must find something to adopt: a mistyped name would otherwise make a second fleet.
type Lister interface {
	// Names returns the names of all that exist.
	Names(context.Context) ([]string, error)
}

// canAdopt reports whether the type's Handler is an Adopter.
func (s *Session) canAdopt() bool {
	defer func() { s.memo = nil }()
	handler, _ := s.kind.handler(s, s.props, nil)
	_, can := handler.(Adopter)
	return can
}

// adoptionChecks returns the steps that come before a Create with AdoptExisting.
func (s *Session) adoptionChecks(handler Handler) step.Plan {
	adopter, can := handler.(Adopter)
	if !can || !adopts(s.props) {
		return nil
	}
	return step.Plan{{Name: "checking what to adopt", Do: step.Once(func(ctx context.Context) error {
		if back, err := s.RollingBack(ctx); err != nil || back {
			return err
		}
		if s.Record().Adopted {
			adopted, err := adopter.Adopts(ctx)
			if err != nil {
				return err
			}
			return s.requireRetained(ctx, adopted)
		}
		lister, must := handler.(Lister)
		if !must {
			return nil
		}
		// A new name on a resource that the stack has already is a replacement. AdoptExisting was about the old name.
		if replaced, err := s.Predecessors(ctx); err != nil || len(replaced) > 0 {
			return err
		}
		return s.nothingToAdopt(ctx, lister)
	})}}
}

func (s *Session) nothingToAdopt(ctx context.Context, lister Lister) error {
	names, err := lister.Names(ctx)
	if err != nil {
		return err
	}
	slices.Sort(names)
	var nearest []string
	for len(names) > 0 && len(nearest) < mostNamed {
		name, near := schema.Nearest(s.ID, names)
		if !near && len(nearest) > 0 {
			break
		}
		nearest, names = append(nearest, name), slices.DeleteFunc(names, func(other string) bool { return other == name })
	}
	hint := "there is none of any name"
	if len(nearest) > 0 {
		hint = fmt.Sprintf("did you mean %s?", strings.Join(nearest, " or "))
	}
	return fault.Invalid("there is no %s named %s to adopt (%s). Set %s to the name that it has in AWS, or remove AdoptExisting "+
		"to make a new one", s.schema.Name, s.ID, hint, s.schema.Identifier[0])
}

func adopts(props map[string]any) bool { return props["AdoptExisting"] == true }

// releases reports whether a Delete with these properties leaves AWS alone.
func (r *Record) releases(props map[string]any) bool {
	if choice, ok := props["OnDelete"].(string); ok {
		return strings.EqualFold(choice, "RELEASE")
	}
	return adopts(props) && !r.Made
}
