package native

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// CloudFormation does not publish how its handlers pace themselves. These figures are assumed.
const (
	startDelay  = time.Second
	firstPoll   = 5 * time.Second
	longestPoll = 30 * time.Second
	settleLimit = 15 * time.Minute
)

// session is one operation on one resource.
type session struct {
	Provider
	*Resource
	ctx context.Context //nolint:containedctx // A session lasts one call.
	// previous is nil during a create.
	previous map[string]any
}

func (p Provider) session(ctx context.Context, r *Resource, previous map[string]any) *session {
	return &session{p, r, ctx, previous}
}

func (s *session) run(verb func(*session) error) error {
	if err := s.Gateway.Loop.Sleep(s.ctx, startDelay); err != nil || verb == nil {
		return err
	}
	return verb(s)
}

func do[Out, In any](s *session, in *In) (*Out, error) {
	return cloud.Do[Out](s.Gateway, cloud.Principal{Name: "cloudformation"}, in)
}

// call makes a call whose input is built from properties.
func call[Out, In any](s *session, properties map[string]any) (*Out, error) {
	in := new(In)
	skipped, err := decodeInput(properties, reflect.ValueOf(in).Elem(), cloud.Modelled[In](s.Gateway))
	if err != nil {
		return nil, err
	}
	if len(skipped) > 0 && s.previous == nil {
		s.Note(fmt.Sprintf("These properties of %s are not simulated: %s.", s.Type, strings.Join(skipped, ", ")))
	}
	return do[Out](s, in)
}

// errPending wraps the reason why a wait goes on, which becomes its failure at the limit.
var errPending = errors.New("did not stabilize")

func pending(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errPending, fmt.Sprintf(format, args...))
}

// until repeats try, less and less often, while it is pending or fails with one of the codes.
func (s *session) until(limit time.Duration, try func() error, codes ...string) error {
	loop := s.Gateway.Loop
	deadline := loop.Now().Add(limit)
	for pause := firstPoll; ; pause = min(pause+time.Second, longestPoll) {
		err := try()
		if !errors.Is(err, errPending) && !slices.Contains(codes, cloud.Code(err)) || !loop.Now().Before(deadline) {
			return err
		}
		if err := loop.Sleep(s.ctx, pause); err != nil {
			return err
		}
	}
}

// untilGone waits for a read to find nothing.
func (s *session) untilGone(limit time.Duration, read func(*session) (map[string]any, error)) error {
	return s.until(limit, func() error {
		if _, err := read(s); err != nil {
			return err // Delete takes ErrNotFound for success.
		}
		return pending("%s still exists", s.ID)
	})
}

// absentIf turns the errors with these codes into ErrNotFound.
func absentIf(err error, codes ...string) error {
	if slices.Contains(codes, cloud.Code(err)) {
		return ErrNotFound
	}
	return err
}

func (s *session) say(format string, args ...any) { s.Progress(fmt.Sprintf(format, args...)) }

func (s *session) text(name string) string {
	text, _ := s.Properties[name].(string)
	return text
}

func (s *session) changed(name string) bool {
	return !reflect.DeepEqual(s.previous[name], s.Properties[name])
}

// name returns the resource's own name: the one it has, the one that a property gives, or a new one.
func (s *session) name(property string) string {
	switch {
	case s.ID != "":
		return s.ID
	case s.text(property) != "":
		return s.text(property)
	}
	return s.Stack + "-" + s.LogicalID + "-" + strings.ToUpper(strings.ReplaceAll(s.Gateway.UUID(), "-", "")[:12])
}

// with returns a copy of the properties with pairs of a name and a value set.
func with(properties map[string]any, pairs ...any) map[string]any {
	merged := make(map[string]any, len(properties)+len(pairs)/2)
	maps.Copy(merged, properties)
	for pair := range slices.Chunk(pairs, 2) {
		merged[fmt.Sprint(pair[0])] = pair[1]
	}
	return merged
}

func without(properties map[string]any, names ...string) map[string]any {
	rest := maps.Clone(properties)
	maps.DeleteFunc(rest, func(name string, _ any) bool { return slices.Contains(names, name) })
	return rest
}

// renamed gives a property the name that the API has for it.
func renamed(properties map[string]any, from, to string) map[string]any {
	return with(without(properties, from), to, properties[from])
}

// dropped lists one member of the items that a list property had before an update and has no longer.
func (s *session) dropped(property, member string) []string {
	kept := members(s.Properties[property], member)
	return slices.DeleteFunc(members(s.previous[property], member), func(name string) bool { return slices.Contains(kept, name) })
}

func members(list any, member string) []string {
	var names []string
	for _, item := range objects(list) {
		names = append(names, fmt.Sprint(item[member]))
	}
	return names
}

func objects(list any) []map[string]any {
	items, _ := list.([]any)
	var found []map[string]any
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			found = append(found, object)
		}
	}
	return found
}

func lastPart(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }
