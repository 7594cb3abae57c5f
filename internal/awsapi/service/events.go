package service

import (
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// Trouble returns ECS's latest complaint about the service since the given time, or "".
func (s *Service) Trouble(since time.Time) string {
	if latest := s.lastEvent("unable to", "failed"); !aws.ToTime(latest.CreatedAt).Before(since) {
		return aws.ToString(latest.Message)
	}
	return ""
}

// Unplaced returns ECS's complaint that it cannot place a task, unless it has started one since (ECS Developer Guide,
// "Amazon ECS service event messages"). ECS does not repeat the complaint, so it may be old.
func (s *Service) Unplaced() string {
	if complaint := s.lastEvent("unable to place"); !aws.ToTime(complaint.CreatedAt).Before(aws.ToTime(s.lastEvent("has started").CreatedAt)) {
		return aws.ToString(complaint.Message)
	}
	return ""
}

// StartedSince reports whether ECS says that it has started a task of the service since the given time.
func (s *Service) StartedSince(t time.Time) bool {
	return aws.ToTime(s.lastEvent("has started").CreatedAt).After(t)
}

// lastEvent returns the newest event that has one of the phrases.
func (s *Service) lastEvent(phrases ...string) (last types.ServiceEvent) {
	for _, event := range s.Events {
		has := func(phrase string) bool { return strings.Contains(aws.ToString(event.Message), phrase) }
		if slices.ContainsFunc(phrases, has) && aws.ToTime(event.CreatedAt).After(aws.ToTime(last.CreatedAt)) {
			last = event
		}
	}
	return last
}
