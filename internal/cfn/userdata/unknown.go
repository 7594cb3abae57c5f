package userdata

import "strings"

// unknown stands in a string for text that only the host could tell, and says why. Each is a character for private use,
// so it passes through variables, pipes and files as the real text would.
type unknown string

const (
	computed  unknown = "\U000F0000"
	unseen    unknown = "\U000F0001"
	undecided unknown = "\U000F0002"
	unparsed  unknown = "\U000F0003"
	tooLarge  unknown = "\U000F0004"
	edited    unknown = "\U000F0005"
	malformed unknown = "\U000F0006"
)

var reasons = map[unknown]string{
	computed:  "takes it from a command or a file on the host",
	unseen:    "runs a program or a script that it does not contain",
	undecided: "sets it under a condition that only the host can decide",
	unparsed:  "does not parse",
	tooLarge:  "is too large or too involved to follow",
	edited:    "lets another program write the agent's settings",
	malformed: "gives a value that is not the plain name or ARN of a cluster",
}

func (u unknown) reason() string { return reasons[u] }

func (u unknown) line() string { return string(u) + "\n" }

// unknownIn returns the first unknown in the texts, or "".
func unknownIn(texts ...string) unknown {
	for _, text := range texts {
		if at := strings.Index(text, string(computed[:3])); at >= 0 {
			if u := unknown(text[at:min(at+len(computed), len(text))]); u.reason() != "" {
				return u
			}
			return unparsed
		}
	}
	return ""
}

func known(texts ...string) bool { return unknownIn(texts...) == "" }
