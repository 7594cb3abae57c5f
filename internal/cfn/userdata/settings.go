package userdata

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The agent's variables (aws/amazon-ecs-agent, README.md).
const (
	clusterKey    = "ECS_CLUSTER"
	attributesKey = "ECS_INSTANCE_ATTRIBUTES"
	stopKey       = "ECS_CONTAINER_STOP_TIMEOUT"
	spotKey       = "ECS_ENABLE_SPOT_INSTANCE_DRAINING"
)

// settings are the agent's variables by name.
type settings map[string]string

// parseSettings reads KEY=VALUE lines, of which the last counts (aws/amazon-ecs-agent, ecs-init/docker/docker.go).
// A line whose key is unknown may name the cluster.
func parseSettings(file string) settings {
	s := settings{}
	for line := range strings.Lines(file) {
		key, value, assigns := strings.Cut(strings.TrimSpace(line), "=")
		switch {
		case strings.HasPrefix(key, "#"):
		case !known(key):
			s[clusterKey] = string(unknownIn(key))
		case assigns:
			s[key] = value
		}
	}
	return s
}

// eitherFile returns what is known of a file that has one of two contents: the lines that both begin with, and the
// settings that they agree on.
func eitherFile(a, b string) string {
	if a == b {
		return a
	}
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	same = strings.LastIndexByte(a[:same], '\n') + 1
	differing := parseSettings(a[same:] + "\n" + b[same:])
	if len(differing) == 0 {
		return a[:same] + "#" + undecided.line()
	}
	var merged strings.Builder
	merged.WriteString(a[:same])
	first, second := parseSettings(a), parseSettings(b)
	for _, key := range slices.Sorted(maps.Keys(differing)) {
		merged.WriteString(key + "=" + eitherValue(first[key], second[key]) + "\n")
	}
	return merged.String()
}

func eitherValue(a, b string) string {
	if a == b {
		return a
	}
	return string(cmp.Or(unknownIn(a, b), undecided))
}

var clusterReference = regexp.MustCompile(`^(?:arn:[\w-]+:ecs:[\w-]*:\d*:cluster/)?([\w-]{0,255})$`)

// agent leaves the default for a value that does not parse, as the agent does.
func (s settings) agent(format Format) Agent {
	a := Agent{Format: format}
	if match := clusterReference.FindStringSubmatch(strings.TrimSpace(s[clusterKey])); match != nil {
		a.Cluster = match[1]
	} else {
		a.Unknown = cmp.Or(unknownIn(s[clusterKey]), malformed).reason()
	}
	a.StopTimeout, _ = time.ParseDuration(s[stopKey])
	a.SpotDraining, _ = strconv.ParseBool(s[spotKey])
	if json.Unmarshal([]byte(s[attributesKey]), &a.Attributes) != nil {
		a.Attributes = nil
	}
	maps.DeleteFunc(a.Attributes, func(name, value string) bool { return !known(name, value) })
	return a
}
