package sim

import (
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (a *Account) registerSTS() {
	cloud.Handle(a.Gateway, "sts", "GetCallerIdentity", a.getCallerIdentity)
	cloud.Handle(a.Gateway, "sts", "GetSessionToken", a.getSessionToken, "DurationSeconds")
	cloud.Handle(a.Gateway, "sts", "AssumeRole", a.assumeRole, "RoleArn", "RoleSessionName", "DurationSeconds")
}

// SetRole makes AssumeRole of the role with this name give the principal's permissions. A role that was never set
// has those of its caller.
func (a *Account) SetRole(name string, p cloud.Principal) { a.roles[name] = p }

func (a *Account) getCallerIdentity(c *cloud.Call, _ *sts.GetCallerIdentityInput) (*sts.GetCallerIdentityOutput, error) {
	return &sts.GetCallerIdentityOutput{
		Account: aws.String(a.Gateway.AccountID),
		Arn:     aws.String(a.Gateway.PrincipalARN(c.Principal)),
		UserId:  aws.String("AROASIMULATED:" + c.Principal.Name),
	}, nil
}

func (a *Account) getSessionToken(c *cloud.Call, in *sts.GetSessionTokenInput) (*sts.GetSessionTokenOutput, error) {
	return &sts.GetSessionTokenOutput{Credentials: a.session(c.Principal, in.DurationSeconds)}, nil
}

func (a *Account) assumeRole(c *cloud.Call, in *sts.AssumeRoleInput) (*sts.AssumeRoleOutput, error) {
	name := path.Base(aws.ToString(in.RoleArn))
	role, known := a.roles[name]
	if !known {
		role = c.Principal
		role.Name = name
	}
	return &sts.AssumeRoleOutput{
		Credentials: a.session(role, in.DurationSeconds),
		AssumedRoleUser: &types.AssumedRoleUser{
			Arn:           aws.String(a.Gateway.PrincipalARN(role)),
			AssumedRoleId: aws.String("AROASIMULATED:" + aws.ToString(in.RoleSessionName)),
		},
	}, nil
}

// session returns credentials that state an expiry, which the gateway does not enforce.
func (a *Account) session(p cloud.Principal, seconds *int32) *types.Credentials {
	lifetime := time.Hour
	if seconds != nil {
		lifetime = time.Duration(*seconds) * time.Second
	}
	c := a.Gateway.Credentials(p)
	return &types.Credentials{
		AccessKeyId: &c.AccessKeyID, SecretAccessKey: &c.SecretAccessKey, SessionToken: &c.SessionToken,
		Expiration: aws.Time(a.Loop.Now().Add(lifetime)),
	}
}
