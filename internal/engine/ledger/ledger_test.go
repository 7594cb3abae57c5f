package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
)

func TestAValueComesBackAsItWasPut(t *testing.T) {
	eachStore(t, func(s store) {
		assert.Equal(s, &ledger.Item[note]{Key: key("a")}, s.get("a"))

		put := s.put("a|b ✓", "<\"quoted\"> & \\ \n \x00 日本", 0)
		assert.True(s, put.Found)
		assert.Equal(s, put, s.get("a|b ✓"))
	})
}

func TestOfTwoWritersWithOneReadTheSecondConflicts(t *testing.T) {
	eachStore(t, func(s store) {
		for _, round := range []string{"new item", "existing item"} {
			first, second := s.get("a"), s.get("a")
			first.Value.Text, second.Value.Text = round, "loser"
			require.NoError(s, ledger.Put(s.Context(), s.api, first))
			require.ErrorIs(s, ledger.Put(s.Context(), s.api, second), ledger.ErrConflict, round)
			assert.Equal(s, round, s.get("a").Value.Text)
		}
		assert.True(s, awsapi.Explain(ledger.ErrConflict).Code.Transient())
	})
}

func TestDeleteNeedsTheLatestRevision(t *testing.T) {
	eachStore(t, func(s store) {
		unstored := s.get("a")
		old := s.put("a", "one", 0)
		latest := s.put("a", "two", 0)

		require.NoError(s, ledger.Delete(s.Context(), s.api, unstored))
		require.ErrorIs(s, ledger.Delete(s.Context(), s.api, old), ledger.ErrConflict)
		assert.Equal(s, "two", s.get("a").Value.Text)

		require.NoError(s, ledger.Delete(s.Context(), s.api, latest))
		assert.False(s, latest.Found)
		assert.Zero(s, s.get("a").Revision)
	})
}

func TestAnItemMadeAgainDoesNotAcceptItsFormerWriter(t *testing.T) {
	eachStore(t, func(s store) {
		former := s.put("a", "first life", 0)
		require.NoError(s, ledger.Delete(s.Context(), s.api, s.get("a")))
		require.ErrorIs(s, ledger.Put(s.Context(), s.api, former), ledger.ErrConflict)

		s.put("a", "second life", 0)
		require.ErrorIs(s, ledger.Put(s.Context(), s.api, former), ledger.ErrConflict)
	})
}

func TestChangeStartsOverAfterAConflict(t *testing.T) {
	eachStore(t, func(s store) {
		edits := 0
		item, err := ledger.Change(s.Context(), s.api, key("a"), func(item *ledger.Item[note]) bool {
			if edits++; edits == 1 {
				s.put("a", "rival", 0)
			}
			item.Value.Count++
			return true
		})
		require.NoError(s, err)
		assert.Equal(s, note{Text: "rival", Count: 1}, item.Value)
		assert.Equal(s, item, s.get("a"))
	})
}

func TestChangeStoresNothingWhenDeclined(t *testing.T) {
	eachStore(t, func(s store) {
		before := s.put("a", "kept", 0)
		_, err := ledger.Change(s.Context(), s.api, key("a"), func(item *ledger.Item[note]) bool {
			item.Value.Text = "dropped"
			return false
		})
		require.NoError(s, err)
		assert.Equal(s, before, s.get("a"))
	})
}

func names(items []*ledger.Item[note]) []string {
	var all []string
	for _, item := range items {
		all = append(all, item.Name)
	}
	return all
}

func TestPagesCoverAPartitionOnceAndInOrder(t *testing.T) {
	eachStore(t, func(s store) {
		for _, name := range []string{"b2", "a1", "b1", "c1", "b3"} {
			s.put(name, name, 0)
		}
		s.put("a2", "expires", time.Minute)
		s.put("a3", "expires", time.Minute)
		require.NoError(s, ledger.Put(s.Context(), s.api, &ledger.Item[note]{Key: ledger.Key{Partition: "other", Name: "b9"}}))
		s.pass(time.Hour)

		var seen []string
		for page := (ledger.Page{Partition: "notes", Limit: 2}); ; {
			items, next, err := ledger.Query[note](s.Context(), s.api, page)
			require.NoError(s, err)
			assert.LessOrEqual(s, len(items), 2)
			if seen, page.After = append(seen, names(items)...), next; next == "" {
				break
			}
		}
		assert.Equal(s, []string{"a1", "b1", "b2", "b3", "c1"}, seen)

		items, err := ledger.All[note](s.Context(), s.api, "notes")
		require.NoError(s, err)
		assert.Equal(s, seen, names(items))
	})
}

func TestAllReadsPastDynamoDBsMegabyte(t *testing.T) {
	eachStore(t, func(s store) {
		const count = 20
		for i := range count {
			s.put(fmt.Sprint(i), fmt.Sprintf("%060000d", i), 0)
		}
		_, next, err := ledger.Query[note](s.Context(), s.api, ledger.Page{Partition: "notes"})
		require.NoError(s, err)
		require.NotEmpty(s, next)

		items, err := ledger.All[note](s.Context(), s.api, "notes")
		require.NoError(s, err)
		assert.Len(s, items, count)
	})
}

func TestAnExpiredItemReadsAsEmptyAndCanBeReplaced(t *testing.T) {
	eachStore(t, func(s store) {
		put := s.put("a", "brief", time.Hour)
		s.pass(59 * time.Minute)
		assert.Equal(s, put.Expires.Unix(), s.get("a").Expires.Unix())

		s.pass(time.Minute)
		assert.Equal(s, &ledger.Item[note]{Key: key("a"), Revision: put.Revision}, s.get("a"))

		s.put("a", "lasting", 0)
		s.pass(24 * time.Hour)
		assert.Equal(s, "lasting", s.get("a").Value.Text)
	})
}

func TestAMissingTableNamesTheCommandThatMakesIt(t *testing.T) {
	eachEmptyStore(t, func(s store) {
		_, getErr := ledger.Get[note](s.Context(), s.api, key("a"))
		_, allErr := ledger.All[note](s.Context(), s.api, "notes")
		_, leaseErr := ledger.Acquire(s.Context(), s.api, "group", "me")
		putErr := ledger.Put(s.Context(), s.api, &ledger.Item[note]{Key: key("a")})
		deleteErr := ledger.Delete(s.Context(), s.api, &ledger.Item[note]{Key: key("a"), Revision: 1})
		for _, err := range []error{getErr, allErr, leaseErr, putErr, deleteErr} {
			require.ErrorContains(s, err, "the DynamoDB table ecs-capacity-ledger does not exist")
			assert.ErrorContains(s, err, "`ecscap install` or `make submit`")
			assert.True(s, awsapi.Means(err, fault.InvalidRequest))
		}
	})
}

func TestAnUnreadableItemIsRefusedAndNeverOverwritten(t *testing.T) {
	cases := []struct{ name, format, data, want string }{
		{"later", "3", `{"text":"x"}`, "has format version 3 and this program reads up to version 2"},
		{"unversioned", "", `{"text":"x"}`, "has format version 0"},
		{"fractional", "1.5", `{"text":"x"}`, "has format version"},
		{"truncated", "1", `{"text":"x`, "is damaged"},
		{"mistyped", "1", `{"count":"many"}`, "is damaged"},
		{"empty", "1", "", "is damaged"},
	}
	eachStore(t, func(s store) {
		for _, c := range cases {
			s.putRaw(c.name, c.format, c.data)
			_, err := ledger.Change(s.Context(), s.api, key(c.name), func(*ledger.Item[note]) bool { return true })
			require.ErrorContains(s, err, "notes "+c.name+" "+c.want)

			item, err := ledger.Get[note](s.Context(), s.api, key(c.name))
			require.ErrorContains(s, err, c.want)
			assert.False(s, item.Found)
			assert.EqualValues(s, 7, item.Revision)
		}
	})
}

func TestAnUnreadableItemDoesNotHideItsNeighbours(t *testing.T) {
	eachStore(t, func(s store) {
		s.putRaw("a", "3", "{}")
		s.put("b", "sound", 0)

		items, err := ledger.Browse[note](s.Context(), s.api, "notes")
		require.NoError(s, err)
		require.Len(s, items, 2)
		assert.ErrorContains(s, items[0].Err, "format version 3")
		assert.Equal(s, s.get("b"), items[1])

		_, err = ledger.All[note](s.Context(), s.api, "notes")
		assert.ErrorContains(s, err, "notes a has format version 3")
	})
}

func TestAnExpiredItemOfAnyFormatIsAbsent(t *testing.T) {
	eachStore(t, func(s store) {
		s.putRaw("a", "3", "{}", s.api.Clock.Now().Add(time.Hour))
		s.pass(time.Hour)

		items, err := ledger.All[note](s.Context(), s.api, "notes")
		require.NoError(s, err)
		assert.Empty(s, items)
	})
}
