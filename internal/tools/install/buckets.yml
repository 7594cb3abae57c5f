AWSTemplateFormatVersion: "2010-09-09"
Description: One Region's bucket for the code of cfn-ecs-capacity, which every account of an organization may read.

Parameters:
  CodeBucket:
    Type: String
    AllowedPattern: '[a-z0-9][a-z0-9-]{2,39}'
    Description: The bucket is named by this, a hyphen and the Region.
  OrganizationId:
    Type: String
    AllowedPattern: 'o-[a-z0-9]{10,32}'

Resources:
  # Whoever held this name next could choose the code that the accounts run, so it outlives the stack. Nothing in it
  # expires, because the rollback of an upgrade reads the earlier code.
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Sub ${CodeBucket}-${AWS::Region}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - Status: Enabled
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: "*"
            Action: ["s3:GetObject", "s3:ListBucket"]
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition:
              StringEquals: {"aws:PrincipalOrgID": !Ref OrganizationId}
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition:
              Bool: {"aws:SecureTransport": "false"}
