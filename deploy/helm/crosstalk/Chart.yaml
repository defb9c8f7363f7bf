apiVersion: v2
name: crosstalk
description: Checks that a shared LLM endpoint never shows one tenant's text to another
type: application
version: 0.1.0
