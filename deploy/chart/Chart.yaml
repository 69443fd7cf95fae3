apiVersion: v2
name: skua
description: A coordinator and workers of Skua, a SQL engine that speaks Trino's language and protocol
version: 0.1.0
appVersion: 0.1.0
