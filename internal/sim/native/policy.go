package native

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/sim/compute"
)

// GroupType is the one type whose policies are played.
const GroupType = "AWS::AutoScaling::AutoScalingGroup"

// Policies are a group's CreationPolicy and UpdatePolicy. Their limits and defaults are those of the CloudFormation
// Template Reference, "CreationPolicy attribute" and "UpdatePolicy attribute".
type Policies struct {
	CreationPolicy struct {
		AutoScalingCreationPolicy struct{ MinSuccessfulInstancesPercent *int }
		ResourceSignal            *resourceSignal
	}
	UpdatePolicy struct {
		AutoScalingReplacingUpdate struct{ WillReplace bool }
		AutoScalingRollingUpdate   *rollingPolicy
		AutoScalingInstanceRefresh *refreshPolicy
		AutoScalingScheduledAction struct{ IgnoreUnmodifiedGroupSizeProperties bool }
	}
}

type resourceSignal struct {
	Count   *int
	Timeout span
}

type rollingPolicy struct {
	MaxBatchSize, MinActiveInstancesPercent, MinSuccessfulInstancesPercent *int
	MinInstancesInService                                                  int
	PauseTime                                                              span
	SuspendProcesses                                                       []string
	WaitOnResourceSignals                                                  bool
}

type refreshPolicy struct {
	Strategy    types.RefreshStrategy
	Preferences types.RefreshPreferences
}

// usualTimeout is the default of a wait for signals.
const usualTimeout span = "PT5M"

// ParsePolicies reads the evaluated attributes of a group. Its error names the member at fault.
func ParsePolicies(creation, update map[string]any) (Policies, error) {
	var p Policies
	for i, written := range []map[string]any{creation, update} {
		into, name := reflect.ValueOf(&p).Elem().Field(i), reflect.TypeOf(p).Field(i).Name
		if err := cmp.Or(checkMembers(name, written, into.Type()), decode(name, written, into)); err != nil {
			return p, err
		}
	}
	return p, cmp.Or(p.checkCreation(), p.checkRolling(), p.checkRefresh())
}

// checkMembers refuses what decode would pass over, since a misspelt member would quietly get its default.
func checkMembers(path string, value any, of reflect.Type) error {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	object, _ := value.(map[string]any)
	if of.Kind() != reflect.Struct {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		field, known := of.FieldByName(name)
		if !known || !field.IsExported() || name == "AutoRollback" {
			var names []string
			for _, f := range reflect.VisibleFields(of) {
				names = append(names, f.Name)
			}
			return fmt.Errorf("%s.%s: unknown member%s", path, name, schema.Suggestion(name, slices.DeleteFunc(names, func(n string) bool { return n == name })))
		}
		if err := checkMembers(path+"."+name, object[name], field.Type); err != nil {
			return err
		}
	}
	return nil
}

func (p Policies) checkCreation() error {
	const path = "CreationPolicy."
	signal := cmp.Or(p.CreationPolicy.ResourceSignal, &resourceSignal{})
	if or(signal.Count, 1) < 0 {
		return errors.New(path + "ResourceSignal.Count: must not be negative")
	}
	return cmp.Or(
		signal.Timeout.check(path+"ResourceSignal.Timeout", "PT12H"),
		checkRange(path+"AutoScalingCreationPolicy.MinSuccessfulInstancesPercent", p.CreationPolicy.AutoScalingCreationPolicy.MinSuccessfulInstancesPercent, 0, 100),
	)
}

func (p Policies) checkRolling() error {
	const path = "UpdatePolicy.AutoScalingRollingUpdate."
	r := cmp.Or(p.UpdatePolicy.AutoScalingRollingUpdate, &rollingPolicy{})
	if r.MinInstancesInService < 0 {
		return errors.New(path + "MinInstancesInService: must not be negative")
	}
	for _, process := range r.SuspendProcesses {
		if names := compute.Processes(); !slices.Contains(names, process) {
			return fmt.Errorf("%sSuspendProcesses: %q is no scaling process%s", path, process, schema.Suggestion(process, names))
		}
	}
	return cmp.Or(
		checkRange(path+"MaxBatchSize", r.MaxBatchSize, 1, 100), r.PauseTime.check(path+"PauseTime", "PT1H"),
		checkRange(path+"MinActiveInstancesPercent", r.MinActiveInstancesPercent, 0, 100),
		checkRange(path+"MinSuccessfulInstancesPercent", r.MinSuccessfulInstancesPercent, 0, 100),
	)
}

func (p Policies) checkRefresh() error {
	const path = "UpdatePolicy.AutoScalingInstanceRefresh"
	r := p.UpdatePolicy.AutoScalingInstanceRefresh
	switch {
	case r == nil:
		return nil
	case p.UpdatePolicy.AutoScalingRollingUpdate != nil:
		return errors.New("UpdatePolicy: a group cannot have both AutoScalingInstanceRefresh and AutoScalingRollingUpdate")
	case r.Strategy == "":
		return errors.New(path + ".Strategy: is required")
	}
	if err := compute.CheckRefresh(r.Strategy, r.Preferences); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func checkRange(path string, n *int, least, most int) error {
	if n != nil && (*n < least || *n > most) {
		return fmt.Errorf("%s: must be from %d to %d, not %d", path, least, most, *n)
	}
	return nil
}

// span is a length of time as the policies write it, or empty.
type span string

var spanForm = regexp.MustCompile(`^PT(\d+H)?(\d+M)?(\d+S)?$`)

func (s span) parse() (time.Duration, error) {
	return time.ParseDuration(strings.ToLower(strings.TrimPrefix(string(s), "PT")))
}

func (s span) duration() time.Duration {
	d, _ := s.parse() // An empty span is no time.
	return d
}

func (s span) check(path string, longest span) error {
	if d, err := s.parse(); s != "" && (!spanForm.MatchString(string(s)) || err != nil || d > longest.duration()) {
		return fmt.Errorf("%s: must be a duration such as PT5M or PT1M30S, of at most %s, not %q", path, longest, s)
	}
	return nil
}

// or is *n, or fallback for nil.
func or(n *int, fallback int) int { return *cmp.Or(n, &fallback) }

// share is a percentage of a count, rounded up. The default is all of it.
func share(count int, percent *int) int { return (count*or(percent, 100) + 99) / 100 }
