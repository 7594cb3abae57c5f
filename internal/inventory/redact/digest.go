// Package redact replaces text that may be secret by salted digests, and compares the result with plain text.
package redact

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"regexp"
	"strings"
)

const (
	prefix = "redacted-"
	// digestBytes is enough that no two texts of a snapshot have one digest by chance.
	digestBytes = 8
	// Hidden stands for a value that AWS does not show, and so has no digest.
	Hidden = prefix + "unknown"
)

// A digest has only characters that names, ARNs and Fn::Sub take as they are.
var digests = regexp.MustCompile(prefix + `(?:[0-9a-f]{16}|unknown)`)

// Salt makes the digests of one snapshot differ from those of any other.
type Salt string

// NewSalt returns a random salt.
func NewSalt() Salt { return Salt(rand.Text()) }

// Has reports whether any part of the text has been redacted.
func Has(text string) bool { return digests.MatchString(text) }

// Text returns the digest of a text. Digests within the text stay, so that redacting twice changes nothing.
func (s Salt) Text(text string) string { return around(digests, text, s.digest) }

// around changes the text between the matches of a pattern.
func around(pattern *regexp.Regexp, text string, change func(string) string) string {
	var out strings.Builder
	from := 0
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		out.WriteString(change(text[from:match[0]]) + text[match[0]:match[1]])
		from = match[1]
	}
	return out.String() + change(text[from:])
}

func (s Salt) digest(text string) string {
	if text == "" {
		return ""
	}
	h := s.hash()
	h.Write([]byte(text))
	return sum(h)
}

func (s Salt) hash() hash.Hash {
	h := sha256.New()
	h.Write([]byte(s + "\x00"))
	return h
}

func sum(h hash.Hash) string { return prefix + hex.EncodeToString(h.Sum(nil)[:digestBytes]) }
