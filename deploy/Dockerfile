# Build from the checkout's root: docker build -f deploy/Dockerfile -t skua .
FROM mambaorg/micromamba:2-debian13-slim AS build
USER root
RUN apt-get update && apt-get install -y --no-install-recommends make && rm -rf /var/lib/apt/lists/*
ENV SKUA_CACHE=/opt/skua
WORKDIR /source
COPY Makefile environment.yml ./
RUN make environment
COPY CMakeLists.txt ./
COPY cmake cmake
COPY src src
RUN make all

# The program finds its libraries, time zones and certificates where they were when it was built.
RUN mkdir /image && cp --parents -r /opt/skua/env/share/zoneinfo /opt/skua/env/ssl /image \
  && ldd build/release/skua | grep -o '/opt/skua/[^ ]*' | xargs cp --parents -L -t /image

FROM debian:13-slim
COPY --from=build /image /
COPY --from=build /source/build/release/skua /usr/local/bin/skua
RUN useradd --uid 1000 --create-home skua
USER 1000
WORKDIR /home/skua
EXPOSE 8080
ENTRYPOINT ["skua"]
CMD ["serve"]
