package rehearsal

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMonthOfChangesStaysSmallAndKeepsItsExtremes(t *testing.T) {
	const month = 744 * time.Hour
	random := rand.New(rand.NewPCG(1, 2))
	rare := map[time.Duration]Tasks{3 * time.Hour: {1, 50}, 200 * time.Hour: {99, 50}, 500 * time.Hour: {60, 90}, month: {50, 50}}
	s := series[Tasks]{measures: taskMeasures}
	first, longest := Tasks{45, 50}, 0
	s.add(0, first)
	for at := time.Minute; at <= month; at += time.Minute {
		now, isRare := rare[at]
		if !isRare {
			now = Tasks{40 + random.IntN(10), 50}
		}
		s.add(at, now)
		longest = max(longest, len(s.points))
	}

	assert.LessOrEqual(t, longest, 2*mostPoints)
	assert.Equal(t, Point[Tasks]{0, first}, s.points[0])
	assert.True(t, slices.IsSortedFunc(s.points, func(a, b Point[Tasks]) int { return int(a.At - b.At) }))
	for at, value := range rare {
		i := slices.Index(s.points, Point[Tasks]{at, value})
		require.Positive(t, i, at)
		if at < month {
			assert.LessOrEqual(t, s.points[i+1].At-at, month/50, "a short extreme does not become a long one")
		}
	}
}

func TestManyChangesInOneMomentAreThinnedToo(t *testing.T) {
	s := series[Tasks]{measures: taskMeasures}
	for running := 5000; running >= 0; running-- {
		s.add(time.Minute, Tasks{running, 5000})
	}
	s.add(time.Minute, Tasks{5000, 5000})

	assert.LessOrEqual(t, len(s.points), 2*mostPoints)
	assert.Contains(t, s.points, Point[Tasks]{time.Minute, Tasks{0, 5000}})
}
