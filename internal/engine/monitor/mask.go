package monitor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi"
)

// shortestMasked keeps a value such as "a" from taking a sentence apart.
const shortestMasked = 4

// awsError matches an error as awsapi.Explain words it: the operation, the code, and AWS's own text, which may quote a request.
var awsError = regexp.MustCompile(`(?s)(\b[A-Z]\w+: [A-Z][\w.]+): .*`)

// Mask returns a message without the text of an AWS error, and without any text value of the models. A handler cannot
// tell which of those CloudFormation has resolved from a secret. The names of the resource and of its cluster stay.
func Mask(message, id string, models ...any) string {
	names := strings.Split(id, "|")
	var values []string
	for _, model := range models {
		if properties, ok := model.(map[string]any); ok {
			cluster, _ := properties["Cluster"].(string)
			names = append(names, awsapi.Name(cluster))
		}
		values = appendTexts(values, model)
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, value := range values {
		if len(value) >= shortestMasked && !slices.Contains(names, value) {
			pairs = append(pairs, value, "***")
		}
	}
	return awsError.ReplaceAllString(strings.NewReplacer(pairs...).Replace(message), "$1")
}

func appendTexts(texts []string, value any) []string {
	switch value := value.(type) {
	case string:
		texts = append(texts, value)
	case []any:
		for _, item := range value {
			texts = appendTexts(texts, item)
		}
	case map[string]any:
		for _, item := range value {
			texts = appendTexts(texts, item)
		}
	case map[string]string:
		for _, item := range value {
			texts = append(texts, item)
		}
	}
	return texts
}
