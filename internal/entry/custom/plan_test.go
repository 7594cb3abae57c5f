package custom

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// replacements are changes of create-only properties. The second request's id is r2.
var replacements = map[string]struct {
	before, after props
	from, to      string
}{
	"a new name":              {group("a", "c"), group("b", "c"), "a", "b"},
	"a name is dropped":       {group("a", "c"), group("", "c"), "a", "generated-r2"},
	"a name is given":         {group("", "c"), group("b", "c"), "generated-r1", "b"},
	"a new cluster, no names": {group("", "c"), group("", "d"), "generated-r1", "generated-r2"},
}

func TestReplacementsAndTheirRollbacks(t *testing.T) {
	for name, c := range replacements {
		start := func(t *testing.T) *world {
			t.Helper()
			w := newWorld(t)
			w.ok(create, "", c.before, nil)
			w.finished = nil
			return w
		}
		t.Run(name+", cleaned up and changed back", func(t *testing.T) {
			w := start(t)
			assert.Equal(t, c.to, w.ok(update, c.from, c.after, c.before))
			w.ok(remove, c.from, c.before, nil)
			w.groups["generated-r1"] = props{"Cluster": "someone else's by now"}
			back := w.ok(update, c.to, c.before, c.after)
			assert.NotEqual(t, "generated-r1", back)
			assert.Equal(t, []string{"CREATE " + c.to, "DELETE " + c.from, "CREATE " + back}, w.finished)
		})
		t.Run(name+", finished and rolled back by an Update of the new id", func(t *testing.T) {
			w := start(t)
			w.ok(update, c.from, c.after, c.before)
			assert.Equal(t, c.from, w.ok(update, c.to, c.before, c.after))
			w.ok(remove, c.to, c.after, nil)
			assert.Equal(t, []string{"CREATE " + c.to, "DELETE " + c.to}, w.finished)
		})
		t.Run(name+", finished after the stack was cancelled", func(t *testing.T) {
			w := start(t)
			w.ok(update, c.from, c.after, c.before)
			assert.Equal(t, c.from, w.ok(update, c.from, c.before, c.after))
			assert.Equal(t, []string{"CREATE " + c.to, "DELETE " + c.to}, w.finished)
		})
		t.Run(name+", failed, rolled back twice and updated", func(t *testing.T) {
			w := start(t)
			w.failing = c.to
			assert.Equal(t, c.from, w.refused("no host joined", update, c.from, c.after, c.before))
			assert.Equal(t, c.from, w.ok(update, c.from, c.before, c.after))
			assert.Equal(t, c.from, w.ok(update, c.from, c.before, c.after))
			larger := with(c.before, "MaxSize", "9")
			w.ok(update, c.from, larger, c.before)
			w.ok(update, c.from, c.before, larger)
			assert.Equal(t, []string{"DELETE " + c.to, "UPDATE " + c.from, "UPDATE " + c.from}, w.finished)
		})
		t.Run(name+", failed and deleted without a rollback", func(t *testing.T) {
			w := start(t)
			w.failing = c.to
			w.refused("no host joined", update, c.from, c.after, c.before)
			w.ok(remove, c.from, c.after, nil)
			assert.Empty(t, w.names())
		})
	}
}

func TestAReplacementUnderTheSameNameIsRefusedAndItsRollbackIsNot(t *testing.T) {
	w := newWorld(t)
	before, after := group("a", "c"), group("a", "d")
	w.ok(create, "", before, nil)
	assert.Equal(t, "a", w.refused("Give it a new name", update, "a", after, before))
	assert.Equal(t, "a", w.ok(update, "a", before, after))
	assert.Equal(t, []string{"CREATE a"}, w.finished)
}

func TestTheRollbackOfARefusedReplacementLeavesTheOtherOwnersResource(t *testing.T) {
	w := newWorld(t)
	w.groups["b"] = props{}
	w.ok(create, "", group("a", "c"), nil)
	w.refused("AlreadyExists", update, "a", group("b", "c"), group("a", "c"))
	w.ok(update, "a", group("a", "c"), group("b", "c"))
	assert.Equal(t, []string{"a", "b"}, w.names())
}

func TestTheRollbackOfARenameThatNeverArrivedChangesNothing(t *testing.T) {
	for _, before := range []props{group("a", "c"), group("", "c")} {
		w := newWorld(t)
		id := w.ok(create, "", before, nil)
		assert.Equal(t, id, w.ok(update, id, before, group("b", "c")))
		assert.Equal(t, []string{"CREATE " + id}, w.finished)
	}
}

func TestSpellingOutAGeneratedNameReplacesNothingInEitherDirection(t *testing.T) {
	w := newWorld(t)
	id := w.ok(create, "", group("", "c"), nil)
	assert.Equal(t, id, w.ok(update, id, group(id, "c"), group("", "c")))
	assert.Equal(t, id, w.ok(update, id, group("", "c"), group(id, "c")))
	assert.Equal(t, []string{id}, w.names())
}

func TestARollbackRecreatesAPredecessorThatItsReplacementRemoved(t *testing.T) {
	w := newWorld(t)
	w.ok(create, "", group("a", "c"), nil)
	w.ok(update, "a", group("b", "c"), group("a", "c"))
	delete(w.groups, "a")
	assert.Equal(t, "a", w.ok(update, "b", group("a", "c"), group("b", "c")))
	assert.Equal(t, []string{"a", "b"}, w.names())
}

func TestAnUpdateOfARefusedCreateCreates(t *testing.T) {
	w := newWorld(t)
	w.groups["a"] = props{}
	id := w.refused("AlreadyExists", create, "", group("a", "c"), nil)
	assert.Equal(t, "b", w.ok(update, id, group("b", "c"), group("a", "c")))
}
