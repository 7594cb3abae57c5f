package autoscalinggroup

import (
	"cmp"
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // Lambda's OS-only runtime is not promised to have a time zone database.

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/robfig/cron/v3"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
)

// Renewal is how the steward replaces hosts between stack operations.
type Renewal struct {
	OnImageChange  *bool
	MaxHostsAtOnce *int32
	Window         *Window
}

// Window is when a batch of a renewal may begin. A nil one is always open.
type Window struct {
	Recurrence      string
	DurationMinutes int32
	TimeZone        string
}

func (m *Model) renewal() Renewal { return *cmp.Or(m.Renewal, &Renewal{}) }

func (m *Model) lifetime() time.Duration {
	return time.Duration(aws.ToInt32(m.MaxInstanceLifetime)) * time.Second
}

// hostsAtOnce is MaxHostsAtOnce, or else a tenth of the group: the most that Auto Scaling replaces at once for their age
// (Auto Scaling User Guide, "Replace Auto Scaling instances based on maximum instance lifetime").
func (m *Model) hostsAtOnce(hosts int32) int32 {
	return *cmp.Or(m.renewal().MaxHostsAtOnce, aws.Int32(max(hosts/10, 1)))
}

func (w *Window) schedule() (cron.Schedule, error) {
	// The parser would also take a zone or a word such as @daily here.
	if len(strings.Fields(w.Recurrence)) != 5 || strings.ContainsAny(w.Recurrence, "=@") {
		return nil, errors.New("it does not have five fields")
	}
	return cron.ParseStandard(strings.TrimSpace(w.Recurrence))
}

// open reports whether the window has opened within its duration. One that check refuses never has.
func (w *Window) open(now time.Time) bool {
	if w == nil {
		return true
	}
	schedule, err := w.schedule()
	zone, zoneErr := time.LoadLocation(w.TimeZone)
	if err != nil || zoneErr != nil {
		return false
	}
	// The parser would skip a time that daylight saving leaves out, and take one that it repeats twice. So it is given the
	// clock's readings, and mostShift allows for their jumps.
	const mostShift = 3 * time.Hour
	since := now.Add(-time.Duration(w.DurationMinutes) * time.Minute)
	last := reading(now, zone).Add(mostShift)
	for at := schedule.Next(reading(since, zone).Add(-mostShift)); !at.IsZero() && at.Before(last); at = schedule.Next(at) {
		if opened := instant(at, zone); opened.After(since) && !opened.After(now) {
			return true
		}
	}
	return false
}

// reading is what the zone's clocks show at t, as a time in UTC.
func reading(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// instant is when the zone's clocks show a reading. For one that they skip, it is when they would have.
func instant(shown time.Time, zone *time.Location) time.Time {
	t := time.Date(shown.Year(), shown.Month(), shown.Day(), shown.Hour(), shown.Minute(), 0, 0, zone)
	return t.Add(max(shown.Sub(reading(t, zone)), 0))
}

func (w *Window) check() (problems []schema.Problem) {
	if w == nil {
		return nil
	}
	problem := func(name, cause string) {
		problems = append(problems, resource.Problem(cause, "Renewal", "Window", name))
	}
	if schedule, err := w.schedule(); err != nil {
		problem("Recurrence", `must be minute, hour, day, month and weekday (0 to 6, or SUN to SAT), such as "0 2 * * SAT": `+err.Error())
	} else if schedule.Next(time.Unix(0, 0).UTC()).IsZero() {
		problem("Recurrence", "names a day that no year has")
	}
	if _, err := time.LoadLocation(w.TimeZone); err != nil || strings.EqualFold(w.TimeZone, "Local") {
		problem("TimeZone", "is not an IANA time zone, such as Europe/Paris")
	}
	return problems
}
