package cloud

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Principal is whoever makes a call.
type Principal struct {
	Name string
	// Actions are the IAM actions allowed, with wildcards. Nil allows everything.
	Actions []string
	// Product marks one of this project's handlers, or the steward.
	Product bool
}

// Admin may do anything. It stands for a person at the console.
func Admin() Principal { return Principal{Name: "admin"} }

// Allows reports whether the principal may take an IAM action. As in IAM, letter case is ignored.
func (p Principal) Allows(action string) bool {
	if p.Actions == nil || slices.Contains(p.Actions, action) {
		return true
	}
	return slices.ContainsFunc(p.Actions, func(pattern string) bool {
		matched, err := path.Match(strings.ToLower(pattern), strings.ToLower(action))
		return err == nil && matched
	})
}

// Require checks an action that AWS checks on the caller's behalf, and records it as used.
func (c *Call) Require(action string) error {
	g := c.gateway
	if g.used[c.Principal.Name] == nil {
		g.used[c.Principal.Name] = map[string]bool{}
	}
	g.used[c.Principal.Name][action] = true
	if c.Principal.Allows(action) && (g.Permits == nil || g.Permits(c, action)) {
		return nil
	}
	err := Errorf(deniedCode(c.Service),
		"User: %s is not authorized to perform: %s because no identity-based policy allows the %s action",
		g.PrincipalARN(c.Principal), action, action)
	g.noteRefusal(err)
	return err
}

// deniedCode follows the "Common Errors" page of each service's API reference.
func deniedCode(service string) string {
	switch service {
	case "ec2":
		return "UnauthorizedOperation"
	case "autoscaling", "cloudformation", "cloudwatch", "sts":
		return "AccessDenied"
	}
	return "AccessDeniedException"
}

// PrincipalARN returns the ARN under which a principal appears in AWS's messages.
func (g *Gateway) PrincipalARN(p Principal) string {
	return "arn:aws:sts::" + g.AccountID + ":assumed-role/" + p.Name + "/simulated"
}

// Used returns, for each principal's name, the sorted IAM actions that its calls needed, allowed or not.
func (g *Gateway) Used() map[string][]string {
	used := make(map[string][]string, len(g.used))
	for name, actions := range g.used {
		used[name] = slices.Sorted(maps.Keys(actions))
	}
	return used
}
