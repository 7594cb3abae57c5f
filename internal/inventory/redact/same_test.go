package redact_test

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/inventory/redact"
)

const salt redact.Salt = "salt"

func TestSame(t *testing.T) {
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	one, two := salt.Text("one"), salt.Text("two")
	for _, c := range []struct {
		held, given any
		same        bool
	}{
		{one, "one", true},
		{one, "one ", false},
		{one, "", false},
		{one, two, false},
		{redact.Salt("other").Text("one"), "one", false},
		{one + two + "-" + one, "onetwo-one", true},
		{one + two, "one" + two, true},
		{one + two, "twoone", false},
		{encoded(one + "-x"), encoded("one-x"), true},
		{encoded(one + "-x"), encoded("one-y"), false},
		{"abcd", "abcd\n", false},
		{redact.Hidden, "any\nthing", true},
		{one + redact.Hidden + two, "one secret two", true},
		{one + redact.Hidden + two, "one secret\nreboot two", false},
		{one + redact.Hidden + two, "one" + redact.Hidden + "two", true},
		{one + redact.Hidden + two, "one" + redact.Hidden + "; two", false},
		{map[string]any{"a": []any{one}}, map[string]any{"a": []any{"one"}}, true},
		{map[string]any{"a": one}, map[string]any{"a": "one", "b": "two"}, false},
		{[]any{one}, "one", false},
	} {
		assert.Equal(t, c.same, salt.Same(c.held, c.given), "%q and %q", c.held, c.given)
		assert.Equal(t, c.same, salt.Same(c.given, c.held), "%q and %q", c.given, c.held)
	}
}

func TestWithoutItsSaltADigestIsTakenToBeUnchanged(t *testing.T) {
	held := salt.Text("one") + "-shop"
	assert.True(t, redact.Salt("").Same(held, "any\nthing-shop"))
	assert.False(t, redact.Salt("").Same(held, "one-batch"))
}
