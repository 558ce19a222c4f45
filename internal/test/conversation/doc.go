// Package conversation holds our simulator to CloudStack's own server. Its tests are one script, in chapters, that can be
// spoken to either. What the server answered is in testdata, and docs/sandbox.md says how to record it again.
package conversation
