package autoscalinggroup

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWindowFollowsItsZonesClock(t *testing.T) {
	window := &Window{Recurrence: " 0 23 * * sat ", DurationMinutes: 120, TimeZone: "Europe/Berlin"}
	require.Empty(t, window.check())
	for text, open := range map[string]bool{
		"2026-01-10T21:59:59Z": false,
		"2026-01-10T22:00:00Z": true,
		"2026-01-10T23:59:59Z": true, // It is Sunday there.
		"2026-01-11T00:00:00Z": false,
		"2026-01-11T22:30:00Z": false,
		"2026-07-11T21:00:00Z": true,
		"2026-07-11T23:30:00Z": false,
	} {
		now, err := time.Parse(time.RFC3339, text)
		require.NoError(t, err)
		assert.Equal(t, open, window.open(now), text)
	}
}

func TestAWindowOpensOnceWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct{ zone, recurrence, day, opens string }{
		{"Europe/Berlin", "30 2 * * SUN", "2026-03-29", "01:30"},
		{"America/New_York", "0 2 * * SUN", "2026-03-08", "07:00"},
		{"America/Santiago", "0 0 * * SUN", "2026-09-06", "04:00"},
		{"Europe/Berlin", "0 2 * * SUN", "2026-10-25", "00:00 01:00"},
		{"America/New_York", "0 1 * * SUN", "2026-11-01", "05:00 06:00"},
	} {
		window := &Window{Recurrence: c.recurrence, DurationMinutes: 60, TimeZone: c.zone}
		day, err := time.Parse(time.DateOnly, c.day)
		require.NoError(t, err)
		var open []string
		for at := day.Add(-4 * time.Hour); at.Before(day.Add(12 * time.Hour)); at = at.Add(30 * time.Minute) {
			if window.open(at) {
				open = append(open, at.Format("15:04"))
			}
		}
		if assert.Len(t, open, 2, "%+v", c) {
			assert.Contains(t, c.opens, open[0], "%+v", c)
		}
	}
}

func TestAFaultyWindowIsRefusedAndNeverOpen(t *testing.T) {
	for window, cause := range map[Window]string{
		{Recurrence: "cron(0 2 ? * SAT *)"}:                 "five fields",
		{Recurrence: "@daily"}:                              "five fields",
		{Recurrence: "TZ=UTC\t0\t2\t*\t*"}:                  "five fields",
		{Recurrence: "0 24 * * *"}:                          "above maximum",
		{Recurrence: "0 2 30 2 *"}:                          "no year has",
		{Recurrence: "* * * * *", TimeZone: "Mars/Olympus"}: "IANA",
	} {
		window.DurationMinutes = 10080
		problems := window.check()
		require.Len(t, problems, 1, "%+v", window)
		assert.Contains(t, problems[0].Cause, cause)
		assert.False(t, window.open(time.Unix(1e9, 0)), "%+v", window)
	}
}
