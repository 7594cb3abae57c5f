package install

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed" // For the bucket's template.
	"encoding/base64"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/install/archive"
)

//go:embed artifacts.yml
var artifactTemplate []byte

const bucketOutput = "BucketName"

// bucket returns the name of the installation's bucket, which it creates if need be.
func (a *Account) bucket(ctx context.Context) (string, error) {
	stack, err := a.Await(ctx, artifactStack)
	if stack.dead() {
		err = a.removeBucket(ctx)
	}
	if err == nil {
		stack, err = a.Deploy(ctx, artifactStack, Template{Text: artifactTemplate}, nil)
	}
	return stack.Output(bucketOutput), err
}

// publish uploads a template and its packages. The template always goes through S3, since it grows with each namespace.
func (a *Account) publish(ctx context.Context, bucket string, d archive.Deployable) (Template, error) {
	d.Template.Name = fmt.Sprintf("templates/%x.yml", sha256.Sum256(d.Template.Data))
	for _, file := range d.Files() {
		if err := a.upload(ctx, bucket, file); err != nil {
			return Template{}, fmt.Errorf("upload s3://%s/%s: %w", bucket, file.Name, err)
		}
	}
	endpoint, err := s3.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, s3.EndpointParameters{Bucket: &bucket, Region: &a.Region})
	return Template{d.Template.Data, endpoint.URI.JoinPath(d.Template.Name).String()}, err
}

// upload skips an object that has the file's checksum. S3 stores a PutObject whole and with that checksum, or not at all.
func (a *Account) upload(ctx context.Context, bucket string, file archive.File) error {
	sum := sha256.Sum256(file.Data)
	checksum := base64.StdEncoding.EncodeToString(sum[:])
	stored, err := a.s3.HeadObject(ctx, &s3.HeadObjectInput{
		Bucket: &bucket, Key: &file.Name, ExpectedBucketOwner: &a.ID, ChecksumMode: types.ChecksumModeEnabled,
	})
	if err == nil && aws.ToString(stored.ChecksumSHA256) == checksum {
		return nil
	}
	a.Say("Uploading %s (%.1f MB)", file.Name, float64(len(file.Data))/1e6)
	_, err = a.s3.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &bucket, Key: &file.Name, ExpectedBucketOwner: &a.ID, Body: bytes.NewReader(file.Data),
		ChecksumAlgorithm: types.ChecksumAlgorithmSha256, ChecksumSHA256: &checksum,
	})
	return err
}

// removeBucket deletes the bucket's stack, which takes an empty bucket.
func (a *Account) removeBucket(ctx context.Context) error {
	stack, err := a.Await(ctx, artifactStack)
	if stack == nil {
		return err
	}
	buckets, err := a.resources(ctx, stack, "AWS::S3::Bucket")
	if err != nil {
		return err
	}
	for _, bucket := range buckets {
		if err := a.empty(ctx, bucket); err != nil && !awsapi.Is(err, "NoSuchBucket") {
			return fmt.Errorf("empty the bucket %s: %w", bucket, err)
		}
	}
	return a.deleteStack(ctx, stack)
}

func (a *Account) empty(ctx context.Context, bucket string) error {
	pages := s3.NewListObjectsV2Paginator(a.s3, &s3.ListObjectsV2Input{Bucket: &bucket, ExpectedBucketOwner: &a.ID})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, object := range page.Contents {
			if _, err := a.s3.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &bucket, Key: object.Key, ExpectedBucketOwner: &a.ID}); err != nil {
				return err
			}
		}
	}
	return nil
}
