# Garage's own image has no shell, and runs as root.
FROM alpine:3.22 AS garage
COPY --from=dxflrs/garage:v2.2.0 /garage /usr/local/bin/garage
COPY deploy/garage.toml deploy/garage.sh /etc/garage/
RUN chmod -R a+rX /etc/garage && mkdir /data && chown 10001:10001 /data
USER 10001:10001

FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/apostil
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/apostil/bin/pip install --constraint constraints.txt ".[embeddings,ocr,re2]"

FROM python:3.11-slim-bookworm AS apostil
# The fonts have the widths of Arial, Times New Roman, Calibri and Cambria, so that pages break as in Office.
RUN apt-get update && apt-get install --yes --no-install-recommends \
    libreoffice-writer libreoffice-calc libreoffice-impress libreoffice-math \
    fonts-liberation fonts-crosextra-carlito fonts-crosextra-caladea fonts-dejavu-core fonts-droid-fallback \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --home-dir /data apostil && install --directory --owner apostil /data
COPY --from=build /opt/apostil /opt/apostil
ENV PATH=/opt/apostil/bin:$PATH APOSTIL_DATA_DIR=/data/apostil
USER 10001
WORKDIR /data
EXPOSE 8700
ENTRYPOINT ["apostil"]
CMD ["serve", "--host", "0.0.0.0"]
