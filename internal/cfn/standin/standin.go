// Package standin makes up the values that only a real account could tell. Each has the form of the real thing, because
// templates take such values apart, and depends on its name alone, so a new name is a new value.
package standin

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strconv"
	"strings"
)

const (
	word = "stand-in"
	// idMark starts each made-up id, by which Is knows one that has passed through other stacks.
	idMark = "-0ffe"
	// MostZones is the number of Availability Zones in the largest Region.
	MostZones = 6
)

func hash(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

// Text makes up a word, for a value of no known form.
func Text(name string) string { return word + "-" + fmt.Sprintf("0%016x", hash(name))[:8] }

// Is reports whether a value holds a made-up word or id.
func Is(value string) bool { return strings.Contains(value, word) || strings.Contains(value, idMark) }

// ID makes up an id such as subnet-0123456789abcdef0. The simulator tells a subnet's zone by the sum of its id's bytes,
// and the last digit puts it in the zone of this number, counted from 0.
func ID(kind, name string, zone int) string {
	id, sum := fmt.Sprintf("%s%s%012x", kind, idMark, hash(name)>>16^hash(name)&0xffff), 0
	for _, b := range []byte(id + "0") {
		sum += int(b)
	}
	return id + strconv.Itoa((zone%3+3-sum%3)%3)
}

var (
	idForm   = regexp.MustCompile(`^([a-z]+)` + idMark + `[0-9a-f]{13}$`)
	zoneForm = regexp.MustCompile(`^([a-z]{2}(?:-[a-z]+)+-\d)a$`)
)

// Item continues a made-up list: it returns the item at an index, given the first. Only zones run out.
func Item(first string, index int) (string, bool) {
	if match := idForm.FindStringSubmatch(first); match != nil {
		return ID(match[1], first+strconv.Itoa(index), index), true
	}
	if match := zoneForm.FindStringSubmatch(first); match != nil {
		return match[1] + string(rune('a'+index%MostZones)), index < MostZones
	}
	if strings.HasPrefix(first, "ami-") {
		return Image(first + strconv.Itoa(index)), true
	}
	if _, err := strconv.Atoi(first); err == nil {
		return first, true
	}
	return first + "-" + strconv.Itoa(index+1), true
}

func pair(first string) string {
	second, _ := Item(first, 1)
	return first + "," + second
}
