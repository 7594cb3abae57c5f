package userdata

import (
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/pelletier/go-toml/v2"
)

// settingsTable matches text whose first line, comments aside, is in Bottlerocket's one top-level table.
var settingsTable = regexp.MustCompile(`\A(?:\s*#.*\n)*\s*\[*\s*["']?settings["']?\s*[.\]]`)

// readBottlerocket reads the table settings.ecs.
func readBottlerocket(text string) (Agent, bool) {
	if !settingsTable.MatchString(text) {
		return Agent{}, false
	}
	var document map[string]any
	if toml.Unmarshal([]byte(text), &document) != nil {
		return Agent{Format: Bottlerocket, Unknown: unparsed.reason()}, true
	}
	all := object(document["settings"])
	ecs, s := object(all["ecs"]), settings{}
	if len(object(all["bootstrap-containers"]))+len(object(all["bootstrap-commands"])) > 0 {
		s[clusterKey] = string(unseen)
	}
	for name, key := range map[string]string{"cluster": clusterKey, "container-stop-timeout": stopKey, "enable-spot-instance-draining": spotKey} {
		if value, set := ecs[name]; set {
			s[key] = fmt.Sprint(value)
		}
	}
	if attributes, err := json.Marshal(ecs["instance-attributes"]); err == nil {
		s[attributesKey] = string(attributes)
	}
	return s.agent(Bottlerocket), true
}

func object(value any) map[string]any {
	members, _ := value.(map[string]any)
	return members
}

// list takes a single value for a list of one.
func list(value any) []any {
	if items, is := value.([]any); is || value == nil {
		return items
	}
	return []any{value}
}

// scalar returns "" for anything but a string, a number or a boolean.
func scalar(value any) string {
	switch value.(type) {
	case string, bool, int, float64:
		return fmt.Sprint(value)
	}
	return ""
}

func scalars(value any) []string {
	var texts []string
	for _, item := range list(value) {
		texts = append(texts, scalar(item))
	}
	return texts
}
