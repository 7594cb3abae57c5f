package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// Share is a provider's part in a strategy.
type Share struct {
	Weight int32
	Base   int32
}

// Entry is one item of a strategy.
type Entry struct {
	CapacityProvider string
	Share
}

// Strategy is a capacity provider strategy. Its order means nothing.
type Strategy []Entry

// StrategyOf converts ECS's form.
func StrategyOf(items []types.CapacityProviderStrategyItem) Strategy {
	var strategy Strategy
	for _, item := range items {
		strategy = append(strategy, Entry{awsapi.Name(aws.ToString(item.CapacityProvider)), Share{item.Weight, item.Base}})
	}
	return strategy
}

// Items returns ECS's form. It is never nil, because the SDK leaves a nil list out and ECS takes that as "no change".
func (s Strategy) Items() []types.CapacityProviderStrategyItem {
	items := make([]types.CapacityProviderStrategyItem, len(s))
	for i, entry := range s {
		items[i] = types.CapacityProviderStrategyItem{CapacityProvider: &entry.CapacityProvider, Weight: entry.Weight, Base: entry.Base}
	}
	return items
}

// Share returns a provider's share, or nil if the strategy does not name it.
func (s Strategy) Share(provider string) *Share {
	for _, entry := range s {
		if entry.CapacityProvider == provider {
			return &entry.Share
		}
	}
	return nil
}

// Names reports whether the strategy names the provider.
func (s Strategy) Names(provider string) bool { return s.Share(provider) != nil }

// Providers returns the names of the providers.
func (s Strategy) Providers() []string {
	names := make([]string, len(s))
	for i, entry := range s {
		names[i] = entry.CapacityProvider
	}
	return names
}

// With returns a copy in which the provider has the given share, or no entry when share is nil.
func (s Strategy) With(provider string, share *Share) Strategy {
	changed := slices.Clone(s)
	at := slices.Index(s.Providers(), provider)
	switch {
	case share != nil && at >= 0:
		changed[at].Share = *share
	case share != nil:
		changed = append(changed, Entry{provider, *share})
	case at >= 0:
		changed = slices.Delete(changed, at, at+1)
	}
	return changed
}

// Equal reports whether both mean the same.
func (s Strategy) Equal(other Strategy) bool {
	return len(s) == len(other) && !slices.ContainsFunc(s, func(entry Entry) bool { return !slices.Contains(other, entry) })
}

// Places reports whether ECS can place tasks by it: a provider needs a weight (ECS API Reference,
// CapacityProviderStrategyItem), also when it is the only one (terraform-aws-modules/terraform-aws-ecs#27).
func (s Strategy) Places() bool {
	return slices.ContainsFunc(s, func(entry Entry) bool { return entry.Weight > 0 })
}

// Conflict is a rule of strategies that two providers break together.
type Conflict struct {
	Rule      string
	Providers [2]string
}

// Conflict returns the first rule that the strategy breaks, or nil. managed tells Managed Instances providers apart.
func (s Strategy) Conflict(managed []string) *Conflict {
	kind := func(name string) [2]bool { return [2]bool{IsFargate(name), slices.Contains(managed, name)} }
	for i, a := range s {
		for _, b := range s[:i] {
			pair := [2]string{b.CapacityProvider, a.CapacityProvider}
			switch {
			case a.Base > 0 && b.Base > 0:
				return &Conflict{"only one provider in a strategy may have a Base", pair}
			case kind(pair[0]) != kind(pair[1]):
				return &Conflict{"a strategy may not mix Fargate, Auto Scaling group and Managed Instances providers", pair}
			}
		}
	}
	return nil
}

func (c *Conflict) String() string {
	return fmt.Sprintf("%s, and %s and %s break that rule", c.Rule, c.Providers[0], c.Providers[1])
}

func (s Strategy) String() string {
	if len(s) == 0 {
		return "its launch type"
	}
	parts := make([]string, len(s))
	for i, entry := range s {
		parts[i] = fmt.Sprintf("%s (weight %d, base %d)", entry.CapacityProvider, entry.Weight, entry.Base)
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

// IsFargate reports whether the name is one of the two providers that AWS supplies.
func IsFargate(provider string) bool { return provider == "FARGATE" || provider == "FARGATE_SPOT" }
