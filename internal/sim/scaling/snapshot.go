package scaling

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Snapshot returns one line for each target, policy, scheduled action and alarm, without generated identifiers or
// times. The alarms of target-tracking policies are left out.
func (s *Service) Snapshot() map[string]string {
	state := map[string]string{}
	policyNames := map[string]string{}
	for _, t := range s.targets.list(nil, 0) {
		state["scalable-target/"+t.id] = line(map[string]any{"Min": t.least, "Max": t.most, "Suspended": t.suspended, "Tags": t.tags})
		for name, p := range t.policies {
			key := "scaling-policy/" + t.id + "/" + name
			policyNames[*p.PolicyARN] = key
			state[key] = line([]any{p.StepScalingPolicyConfiguration, p.TargetTrackingScalingPolicyConfiguration, p.PredictiveScalingPolicyConfiguration})
		}
		for name, a := range t.actions {
			state["scheduled-action/"+t.id+"/"+name] = line([]any{a.Schedule, a.Timezone, a.StartTime, a.EndTime, a.ScalableTargetAction})
		}
	}
	for _, a := range s.alarms.list(nil, 0) {
		if !a.managed {
			state["alarm/"+a.name()] = a.line(policyNames)
		}
	}
	return state
}

// line names the policies among the actions. An action that points at a policy which is gone stays visible as such.
func (a *alarm) line(policyNames map[string]string) string {
	named := func(actions []string) []string {
		names := slices.Clone(actions)
		for i, arn := range actions {
			if name, exists := policyNames[arn]; exists {
				names[i] = name
			} else if _, rest, isPolicy := strings.Cut(arn, ":resource/ecs/"); isPolicy {
				names[i] = "missing " + rest
			}
		}
		return names
	}
	m := a.MetricAlarm
	m.AlarmName, m.AlarmArn, m.AlarmConfigurationUpdatedTimestamp, m.StateUpdatedTimestamp, m.StateReason = nil, nil, nil, nil, nil
	m.AlarmActions, m.OKActions, m.InsufficientDataActions = named(m.AlarmActions), named(m.OKActions), named(m.InsufficientDataActions)
	return line([]any{m, a.rule, a.tags})
}

// line is v as JSON, without the members that are not set.
func line(v any) string {
	var document any
	encoded, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(encoded, &document)
	}
	if err == nil {
		encoded, err = json.Marshal(pruned(document))
	}
	if err != nil { // A threshold that is not a number, say.
		return fmt.Sprint("not representable: ", err)
	}
	return string(encoded)
}

func pruned(document any) any {
	switch d := document.(type) {
	case map[string]any:
		maps.DeleteFunc(d, func(_ string, member any) bool { return member == nil })
		for name, member := range d {
			d[name] = pruned(member)
		}
	case []any:
		for i, item := range d {
			d[i] = pruned(item)
		}
	}
	return document
}
