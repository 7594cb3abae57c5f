package rehearsal

import (
	"regexp"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim/stack"
)

const (
	// notableWait is how long a handler's message must stand to be worth a line.
	notableWait = 20 * time.Second
	// longestSilence lets a message through all the same, since a large drain's count never stands for long.
	longestSilence = time.Minute
)

// wait is what a resource's handler says that it is waiting for.
type wait struct{ resource, message string }

// countdown is the part of a handler's message that changes when nothing else has.
var countdown = regexp.MustCompile(` \(\w+ to deadline\)`)

// resourceOf tells apart the resources of nested stacks that have one logical id.
func resourceOf(e stack.Event) string { return e.Stack + "/" + e.LogicalID }

func waitOf(e stack.Event) wait { return wait{resourceOf(e), countdown.ReplaceAllString(e.Reason, "")} }

// lengths returns how long each message stood, in all.
func lengths(events []stack.Event) map[wait]time.Duration {
	total, last := map[wait]time.Duration{}, map[string]stack.Event{}
	for _, e := range events {
		if before := last[resourceOf(e)]; before.Progress {
			total[waitOf(before)] += e.At.Sub(before.At)
		}
		last[resourceOf(e)] = e
	}
	return total
}

// Digest keeps the results of an operation and its notable waits, each once.
func Digest(events []stack.Event) []stack.Event {
	var kept []stack.Event
	length, said, heard := lengths(events), map[wait]bool{}, map[string]time.Time{}
	for _, e := range events {
		if !e.Progress {
			if heard[resourceOf(e)] = e.At; newsworthy(e) {
				kept = append(kept, e)
			}
		} else if w := waitOf(e); !said[w] && (length[w] >= notableWait || e.At.Sub(heard[resourceOf(e)]) >= longestSilence) {
			e.Reason, said[w], heard[resourceOf(e)] = w.message, true, e.At
			kept = append(kept, e)
		}
	}
	return kept
}

// newsworthy leaves out what the reader can infer: that a resource has begun, that a stand-in did nothing, and the
// stack's first and last status, which frame the timeline. A nested stack's statuses follow its root's.
func newsworthy(e stack.Event) bool {
	switch {
	case e.LogicalID == "":
		return e.Path == "" && e.Status.Busy() && e.Status != stack.CreateInProgress && e.Status != stack.UpdateInProgress &&
			e.Status != stack.DeleteInProgress
	case strings.HasSuffix(string(e.Status), "_FAILED"):
		return true
	}
	return !e.Status.Busy() && Simulated(e.Type)
}

// LongestWait returns the message that stood longest.
func LongestWait(events []stack.Event) string {
	var longest wait
	length := lengths(events)
	for _, e := range events {
		if w := waitOf(e); length[w] > length[longest] {
			longest = w
		}
	}
	return longest.message
}
